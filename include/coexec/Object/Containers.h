//===- Containers.h - Finds code objects inside other files -----*- C++ -*-===//
//
// A HIP program wraps its device code in up to three layers:
//
//   host ELF file, in its section .hip_fatbin
//     one offload bundle for each source file, perhaps compressed
//       one code object for each GPU
//
// The input may start at any of them.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_OBJECT_CONTAINERS_H
#define COEXEC_OBJECT_CONTAINERS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include <vector>

namespace coexec {

/// Each image points into the input, or into a bundle that was decompressed.
struct CodeObjects {
  std::vector<llvm::StringRef> Images;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Unpacked;
};

/// Whether \p Bytes starts like an ELF file or a bundle, rather than like text.
bool isContainer(llvm::StringRef Bytes);

/// \p Bytes is a code object, an offload bundle, or a host object or program.
llvm::Expected<CodeObjects> findCodeObjects(llvm::StringRef Bytes);

} // namespace coexec

#endif // COEXEC_OBJECT_CONTAINERS_H
