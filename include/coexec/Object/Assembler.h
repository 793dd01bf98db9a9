//===- Assembler.h - From text to a code object -----------------*- C++ -*-===//
//
// Assembly is assembled and then read like any object, so that a kernel's
// assembly and its code object give the same report.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_OBJECT_ASSEMBLER_H
#define COEXEC_OBJECT_ASSEMBLER_H

#include "coexec/Code/Kernel.h"
#include "coexec/Support/TargetId.h"

namespace coexec {

/// The file name that line information gives to the assembly text itself.
constexpr llvm::StringRef AssembledFileName = "<assembly>";

struct Assembly {
  /// Gives \p K the text of the instructions that were left out, and the
  /// caveats.
  void annotate(Kernel &K) const;

  std::string Object;
  /// The instructions that our LLVM does not know. In the object, each is
  /// ReservedEncoding plus its index.
  std::vector<std::string> Unknown;
  std::vector<std::string> Caveats;
};

/// \p Target has a model. Without line information of its own, the object gets
/// that of the text. Text that names its target may come from a newer LLVM, and
/// so may have lines that ours does not know. In a pasted loop, those are
/// errors.
llvm::Expected<Assembly> assemble(std::string Text, const TargetId &Target);

} // namespace coexec

#endif // COEXEC_OBJECT_ASSEMBLER_H
