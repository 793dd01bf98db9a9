//===- Containers.h - Finds code objects inside other files -----*- C++ -*-===//
//
// A HIP program wraps its device code in up to four layers:
//
//   static library
//     host ELF file, in its section .hip_fatbin
//       one offload bundle for each source file, perhaps compressed
//         one code object for each GPU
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

constexpr llvm::StringRef SpirvTarget = "amdgcnspirv";
constexpr llvm::StringRef BitcodeAdvice =
    "with -fgpu-rdc, analyse the linked program";

/// Each image points into the input, or into what had to be unpacked.
struct CodeObjects {
  struct Image {
    llvm::StringRef Bytes;
    std::string Target; ///< As its bundle names it; empty if it is in none.
  };

  std::vector<Image> Images;
  bool HasBitcode = false; ///< Device code that only the link will generate.
  /// The targets of a bundle's entries that are bitcode or SPIR-V.
  std::vector<std::string> Uncompiled;
  std::vector<std::unique_ptr<llvm::MemoryBuffer>> Unpacked;
};

/// Whether \p Bytes starts like one of the layers, rather than like text.
bool isContainer(llvm::StringRef Bytes);

/// The name of \p File tells where a thin archive's members are.
llvm::Expected<CodeObjects> findCodeObjects(llvm::MemoryBufferRef File);

} // namespace coexec

#endif // COEXEC_OBJECT_CONTAINERS_H
