//===- Preparation.h - What another back end does first ---------*- C++ -*-===//
//
// A front end counts on what its own back end does to the IR before it selects
// instructions. Where ours differs, we do that here.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_PREPARATION_H
#define COEXEC_COMPILE_PREPARATION_H

#include "coexec/Compile/Producers.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace coexec {

/// Respells an older release's attributes, as the producer would read them.
void upgradeAttributes(llvm::Module &M, const Preparation &Theirs);

/// Runs the producer's passes, and has every function repaired: any of them may
/// rely on a workaround of the back end that we stand in for.
void prepareToStandIn(llvm::Module &M, const llvm::TargetMachine &TM,
                      const Preparation &Theirs);

} // namespace coexec

#endif // COEXEC_COMPILE_PREPARATION_H
