//===- Fit.h - The constants that best explain a trace ----------*- C++ -*-===//
//
// The search minimises the error in each loop's clocks and in its instructions'
// stalls, weighted by the time that was spent in the loop.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_ANALYZE_TRACE_FIT_H
#define COEXEC_ANALYZE_TRACE_FIT_H

#include "coexec/Analyze/Report.h"
#include "llvm/Support/Error.h"

namespace coexec {

/// The means of clockError, without its sign, and of stallError.
struct FitError {
  double Clocks = 0;
  double Stalls = 0;
};

struct FittedLoop {
  const LoopReport *Before = nullptr;
  double CyclesAfter = 0;
};

struct ModelFit {
  Gpu Start;
  Gpu Fitted;
  FitError Before;
  FitError After;
  std::vector<FittedLoop> Loops; ///< The longest running first.
};

/// \p Reports have measurements, and share a model. The result points into
/// them.
llvm::Expected<ModelFit> fitModel(llvm::ArrayRef<KernelReport> Reports);

/// Whether a fit may move the model's constant of this name.
bool isFitted(llvm::StringRef Constant);

/// Writes a model file that gives \p Fitted. If \p Path is one already, its
/// other GPUs stay. It fails rather than lose anything but an earlier fit,
/// which
/// \p MayMove tells by the constants' names. \p Fitter names the command.
llvm::Error saveFit(const Gpu &Fitted, llvm::StringRef Path,
                    llvm::StringRef Fitter,
                    llvm::function_ref<bool(llvm::StringRef)> MayMove);

} // namespace coexec

#endif // COEXEC_ANALYZE_TRACE_FIT_H
