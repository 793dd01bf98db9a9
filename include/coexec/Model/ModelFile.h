//===- ModelFile.h - Overrides a GPU's timing from a file -------*- C++ -*-===//

#ifndef COEXEC_MODEL_MODELFILE_H
#define COEXEC_MODEL_MODELFILE_H

#include "coexec/Model/Gpu.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// Returns \p G with the constants that the file at \p Path overrides.
/// docs/model.md has the format. An empty path changes nothing.
llvm::Expected<Gpu> applyModelFile(const Gpu &G, llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_MODEL_MODELFILE_H
