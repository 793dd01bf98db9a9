//===- LoopHints.cpp - Carries an author's nounroll to machine code -------===//

#include "coexec/Plugin/Options/LoopHints.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef Mark = "coexec.nounroll";

} // namespace

void recordLoopHints(Function &F) {
  const DominatorTree Dominators(F);
  const LoopInfo Loops(Dominators);
  for (const Loop *L : Loops.getLoopsInPreorder())
    if (findOptionMDForLoop(L, "llvm.loop.unroll.disable"))
      for (Instruction &I : *L->getHeader())
        I.setMetadata(Mark, MDNode::get(F.getContext(), {}));
}

bool forbidsUnrolling(const BasicBlock *Header) {
  return Header && any_of(*Header, [](const Instruction &I) {
           return I.hasMetadata(Mark);
         });
}

} // namespace coexec
