//===- Strings.h - Our code uses the compiler's C strings -------*- C++ -*-===//

#ifndef COEXEC_COMPILE_SPLICING_STRINGS_H
#define COEXEC_COMPILE_SPLICING_STRINGS_H

#include "coexec/Compile/Splicing/ElfImage.h"

namespace coexec {

/// Both objects have a copy of each C string that our kernels use, and a kernel
/// may compare its address with one that it has loaded. A linker need not merge
/// the copies, so this points the references of \p Ours to those of \p Theirs.
void shareStrings(ElfImage &Theirs, ElfImage &Ours);

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_STRINGS_H
