//===- Steps.h - Final code, as the simulator runs it -----------*- C++ -*-===//

#ifndef COEXEC_MODEL_STEPS_H
#define COEXEC_MODEL_STEPS_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include <vector>

namespace coexec {

/// One instruction of code whose waits and padding are all explicit.
struct Step {
  /// A result is ready once this many further steps have issued.
  static constexpr unsigned Reach = 16;

  Operation Op;
  /// Bit N: it reads the result of the vector step N + 1 before it.
  uint16_t Producers = 0;
};

using StepList = std::vector<Step>;

/// One step for each instruction of \p Code, which must be final.
StepList toSteps(const Gpu &G, llvm::ArrayRef<Instruction> Code, bool IsLoop);

/// s_set_vgpr_msb is free unless it follows such an operation. Source: SIM.
inline bool exposesBankSwitch(const Operation &Before) {
  return Before.Is == Kind::Lds || Before.Is == Kind::Wait ||
         Before.isBarrier();
}

/// Cycles for which \p Steps keep the matrix unit busy.
unsigned matrixCycles(llvm::ArrayRef<Step> Steps);

} // namespace coexec

#endif // COEXEC_MODEL_STEPS_H
