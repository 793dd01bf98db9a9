//===- Expander.h - Writes the code of a modulo schedule --------*- C++ -*-===//
//
// Each block that it writes is the kernel without the stages that no iteration
// is in. An iteration starts in each block that has stage 0, whose branch says
// whether there is another. With three stages:
//
//   [0] ---> [0 1] ---> [0 1 2] <-+     prologue and kernel
//    |         |           |  +---+
//    v         v           |
//   [1]      [1 2] <-------+            epilogue
//    |         |
//    +------> [2] ---> exit
//
// So it is right for any trip count, and each instruction runs exactly as often
// as before.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_LOOPS_EXPANDER_H
#define COEXEC_PLUGIN_TRANSFORMS_LOOPS_EXPANDER_H

#include "coexec/Check/Reordering.h"
#include "coexec/Plugin/Host/Stage.h"
#include "coexec/Schedule/Pipeline/Variables.h"

namespace coexec {

/// The virtual registers that \p Code writes, as LoopShape::Variables has them.
std::vector<llvm::Register>
variablesOf(llvm::ArrayRef<llvm::MachineInstr *> Code);

/// \p Code has the instruction of each node of a simple loop. Returns the
/// barriers that it has narrowed, since another trip is known to follow them.
IsolationClaims expand(llvm::ArrayRef<llvm::MachineInstr *> Code,
                       const ModuloSchedule &Schedule,
                       llvm::ArrayRef<Renaming> Renamings,
                       const Analyses &Facts);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_LOOPS_EXPANDER_H
