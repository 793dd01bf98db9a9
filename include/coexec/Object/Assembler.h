//===- Assembler.h - From text to a code object -----------------*- C++ -*-===//
//
// Assembly is assembled and then read like any object, so that a kernel's
// assembly and its code object give the same report.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_OBJECT_ASSEMBLER_H
#define COEXEC_OBJECT_ASSEMBLER_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace coexec {

/// The file name that line information gives to the assembly text itself.
constexpr llvm::StringRef AssembledFileName = "<assembly>";

/// \p GpuName may be empty if the text names its GPU. Without line information
/// of its own, the object gets that of the text.
llvm::Expected<llvm::SmallString<0>> assemble(llvm::MemoryBufferRef Text,
                                              llvm::StringRef GpuName);

} // namespace coexec

#endif // COEXEC_OBJECT_ASSEMBLER_H
