//===- Notes.h - Our kernels' metadata in the compiler's notes -*- C++ -*-===//

#ifndef COEXEC_COMPILE_SPLICING_NOTES_H
#define COEXEC_COMPILE_SPLICING_NOTES_H

#include "coexec/Compile/Splicing/ElfImage.h"
#include "llvm/ADT/StringSet.h"

namespace coexec {

/// Replaces the metadata of \p Kernels in \p Theirs with that in \p Ours, since
/// the runtime takes a kernel's scratch and registers from there.
llvm::Error replaceMetadata(ElfImage &Theirs, const ElfImage &Ours,
                            const llvm::StringSet<> &Kernels);

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_NOTES_H
