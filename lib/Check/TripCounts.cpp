//===- TripCounts.cpp - A second opinion on a loop's trip count -----------===//

#include "coexec/Check/Reordering.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec {

std::optional<unsigned> tripCountInIr(const MachineBasicBlock &Loop) {
  // The analyses change nothing, but do not take a constant function.
  auto &F = const_cast<Function &>(Loop.getParent()->getFunction());
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  const llvm::Loop *Source = Loops.getLoopFor(Loop.getBasicBlock());
  if (!Source || Source->getHeader() != Loop.getBasicBlock())
    return std::nullopt;
  const TargetLibraryInfoImpl Library(F.getParent()->getTargetTriple());
  TargetLibraryInfo Functions(Library);
  AssumptionCache Assumptions(F);
  const unsigned Trips =
      ScalarEvolution(F, Functions, Assumptions, Dominators, Loops)
          .getSmallConstantTripCount(Source);
  return Trips == 0 ? std::nullopt : std::optional(Trips);
}

} // namespace coexec
