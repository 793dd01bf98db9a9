//===- NamedFiles.h - The files that a compile depends on -------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_NAMEDFILES_H
#define COEXEC_TUNE_COMPILE_NAMEDFILES_H

#include "coexec/Support/System/Process.h"

namespace coexec::tune {

// Each returns one line for each file, with its digest. That is empty if there
// is none.

/// Those that \p Arguments name, alone or after '=': device libraries,
/// plugins, profiles and model files. Relative paths start at \p Directory.
std::string digestFilesAmong(llvm::ArrayRef<std::string> Arguments,
                             llvm::StringRef Directory = "");

/// The model files and tuned files that the marks or attributes in \p Source
/// name. It is preprocessed HIP, or IR.
std::string digestFilesMarkedIn(llvm::StringRef Source);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_NAMEDFILES_H
