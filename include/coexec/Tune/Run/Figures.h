//===- Figures.h - The model's view of a compiled kernel --------*- C++ -*-===//

#ifndef COEXEC_TUNE_RUN_FIGURES_H
#define COEXEC_TUNE_RUN_FIGURES_H

#include "coexec/Object/Metadata.h"
#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Tune/Store/Records.h"

namespace coexec::tune {

/// Sets the Model and the violations of each of \p Results, whose kernels are
/// \p Kernels, or else says in its Detail why there are none. \p DynamicLds has
/// an entry for each, and \p Codes names their callees.
void addFigures(llvm::StringRef Image, llvm::ArrayRef<KernelMetadata> Kernels,
                const KernelCodes &Codes, const ChosenKernels &DynamicLds,
                llvm::StringRef ModelFile,
                llvm::MutableArrayRef<Result> Results);

/// Sets the LaunchLoss of each of \p Results that has a Model, by comparing
/// \p Image with \p StockImage. \p DynamicLds lacks the kernels whose launch
/// may have any amount.
void addLaunchLosses(llvm::StringRef Image, llvm::StringRef StockImage,
                     const ChosenKernels &DynamicLds, llvm::StringRef ModelFile,
                     llvm::MutableArrayRef<Result> Results);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_FIGURES_H
