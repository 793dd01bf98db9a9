//===- Hazards.h - Distances that software must keep ------------*- C++ -*-===//

#ifndef COEXEC_MODEL_HAZARDS_H
#define COEXEC_MODEL_HAZARDS_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include <vector>

namespace coexec {

/// No hazard in any table reaches further.
constexpr unsigned MaxWaitStates = 20;

/// Wait states needed between \p First and a later \p Second.
unsigned requiredWaitStates(const Gpu &G, const Instruction &First,
                            const Instruction &Second);

/// Wait states that \p Op provides to the instructions around it.
inline unsigned providedWaitStates(const Gpu &G, const Operation &Op) {
  if (G.countsOnlyVectorWaitStates())
    return Op.usesVectorPort() ? 1 : 0;
  return Op.Is == Kind::Nop ? Op.Hold : Op.Hold != 0;
}

/// A basic block of final code.
struct FlowBlock {
  llvm::ArrayRef<Instruction> Code;
  llvm::SmallVector<unsigned, 2> Predecessors;
};

struct OpenHazard {
  const Instruction *Matrix = nullptr;
  const Instruction *Victim = nullptr;
  unsigned Missing = 0; ///< Wait states.
};

/// What follows a matrix instruction too closely on any path, given that the
/// hazards found before it get padded.
std::vector<OpenHazard> findOpenHazards(const Gpu &G,
                                        llvm::ArrayRef<FlowBlock> Blocks);

} // namespace coexec

#endif // COEXEC_MODEL_HAZARDS_H
