//===- ModelFile.h - The user's own constants -------------------*- C++ -*-===//

#ifndef COEXEC_MODEL_MODELFILE_H
#define COEXEC_MODEL_MODELFILE_H

#include "coexec/Model/Gpu.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// \p G with what the file at \p Path says of it; docs/model.md has the format.
/// An empty path changes nothing.
llvm::Expected<Gpu> applyModelFile(const Gpu &G, llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_MODEL_MODELFILE_H
