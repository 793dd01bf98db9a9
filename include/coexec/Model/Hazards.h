//===- Hazards.h - Distances that software must keep ------------*- C++ -*-===//

#ifndef COEXEC_MODEL_HAZARDS_H
#define COEXEC_MODEL_HAZARDS_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"

namespace coexec {

/// No hazard in any table reaches further.
constexpr unsigned MaxWaitStates = 20;

/// Wait states needed between \p First and a later \p Second.
unsigned requiredWaitStates(const Gpu &G, const Instruction &First,
                            const Instruction &Second);

/// Wait states that \p Op provides to the instructions around it.
inline unsigned providedWaitStates(const Gpu &G, const Operation &Op) {
  if (G.HasVectorOnlyWaitStates)
    return Op.usesVectorPort() ? 1 : 0;
  return Op.Is == Kind::Nop ? Op.Hold : Op.Hold != 0;
}

} // namespace coexec

#endif // COEXEC_MODEL_HAZARDS_H
