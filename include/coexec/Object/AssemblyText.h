//===- AssemblyText.h - Fits assembly to our assembler ----------*- C++ -*-===//

#ifndef COEXEC_OBJECT_ASSEMBLYTEXT_H
#define COEXEC_OBJECT_ASSEMBLYTEXT_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace coexec {

llvm::Error errorAtLine(size_t Line, const llvm::Twine &Message);

/// The target ID that the text names, such as "gfx942:xnack-". It is empty for
/// a pasted loop.
llvm::StringRef targetNamedBy(llvm::StringRef Text);

/// The operands of its branches.
llvm::StringSet<> findBranchTargets(llvm::StringRef Text);

/// Makes comments of the directives that no report depends on, since those
/// change from one release of LLVM to the next. Refuses one that plainly
/// expands past the limits.
llvm::Error dropNeedlessDirectives(std::string &Text);

/// Fails with the place at which the YAML of the metadata is broken.
llvm::Error checkMetadata(llvm::StringRef Text);

/// Whether \p Text has a word such as v0.l or v[1].h.
bool namesRegisterHalf(llvm::StringRef Text);

} // namespace coexec

#endif // COEXEC_OBJECT_ASSEMBLYTEXT_H
