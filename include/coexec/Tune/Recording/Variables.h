//===- Variables.h - Finds a source's variables in a recording --*- C++ -*-===//
//
// Under -fgpu-rdc, Clang appends its unit's ID to the symbol of a static
// variable. The tuner compiles each source alone, where there is no such ID.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RECORDING_VARIABLES_H
#define COEXEC_TUNE_RECORDING_VARIABLES_H

#include "coexec/Tune/Recording/Recording.h"

namespace coexec::tune {

/// The one of a launch's \p Buffers that holds the variable \p Symbol of the
/// source of \p Kernel, which is the recorded symbol. Null if there is none, or
/// if several sources had one with other contents and nothing tells them apart.
const RecordedBuffer *
findRecordedVariable(llvm::ArrayRef<RecordedBuffer> Buffers,
                     llvm::StringRef Kernel, llvm::StringRef Symbol);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RECORDING_VARIABLES_H
