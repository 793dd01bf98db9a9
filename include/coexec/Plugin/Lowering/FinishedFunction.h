//===- FinishedFunction.h - Shows a machine function to the judge -*- C++ -*-=//
//
// LLVM frees a machine function once it is emitted, and it emits callees before
// their callers. So a callee's instructions are kept, to be timed under the
// model of each caller.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_LOWERING_FINISHEDFUNCTION_H
#define COEXEC_PLUGIN_LOWERING_FINISHEDFUNCTION_H

#include "coexec/Code/HotPath.h"
#include "coexec/Code/Kernel.h"
#include "coexec/Isa/InstructionSet.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "llvm/ADT/StringMap.h"

namespace coexec {

struct FinishedFunction;
using FinishedFunctions =
    llvm::StringMap<std::shared_ptr<const FinishedFunction>>;

/// What the judge needs of a FinalFunction. It refers to no MachineInstr.
struct FinishedFunction {
  FinishedFunction(const FinalFunction &Final,
                   const FinishedFunctions &Earlier);

  /// The caller fills in its registers, its scratch and its launch.
  Kernel toKernel(InstructionSet &Isa) const;

  verify::FinalCode Code;
  /// Before gfx942, a spill's opcode is that of any buffer access.
  std::vector<unsigned> ScratchAccesses;
  std::map<unsigned, std::shared_ptr<const FinishedFunction>> Callees;
};

/// LLVM's probabilities, where they come from a profile or from the author.
BranchOdds branchOddsOf(const FinalFunction &Final);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_FINISHEDFUNCTION_H
