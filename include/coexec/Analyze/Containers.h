//===- Containers.h - Finds code objects inside other files -----*- C++ -*-===//

#ifndef COEXEC_ANALYZE_CONTAINERS_H
#define COEXEC_ANALYZE_CONTAINERS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include <vector>

namespace coexec {

/// The parts of a file that are code objects, and whatever had to be unpacked.
struct CodeObjects {
  std::vector<llvm::StringRef> Images;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Unpacked;
};

bool isContainer(llvm::StringRef Bytes);

/// \p Bytes is a code object, an offload bundle, or a host object or program.
llvm::Expected<CodeObjects> findCodeObjects(llvm::StringRef Bytes);

} // namespace coexec

#endif // COEXEC_ANALYZE_CONTAINERS_H
