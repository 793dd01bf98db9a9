//===- Modelling.h - Compiles candidates and asks the model -----*- C++ -*-===//
//
// Stock is compiled first, since its matrix work and registers decide which
// other candidates are worth trying. Each code object is judged against
// stock's.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_MODELLING_H
#define COEXEC_TUNE_RUN_MODELLING_H

#include "coexec/Tune/Run/Context.h"

namespace coexec::tune {

/// Appends a modelled result for each kernel and candidate.
llvm::Error modelAll(RunContext &C, llvm::MutableArrayRef<KernelState> All);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_MODELLING_H
