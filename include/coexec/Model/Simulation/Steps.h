//===- Steps.h - Final code, as the simulator runs it -----------*- C++ -*-===//
//
// Final code has all its waits and hazard padding, so the simulator needs no
// registers to time it. Only the latency of arithmetic results is left
// to the hardware, and each step notes those dependences as distances:
//
//   v_mul_f32 v1, v0, v0    Producers = 0b00
//   s_add_i32 s0, s0, 1     Producers = 0b00
//   v_add_f32 v2, v1, v1    Producers = 0b10, for the step two before it
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_SIMULATION_STEPS_H
#define COEXEC_MODEL_SIMULATION_STEPS_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"
#include <vector>

namespace coexec {

/// One instruction of code whose waits and padding are all explicit.
struct Step {
  /// Producers further back than this are ignored: no vector latency is longer.
  static constexpr unsigned MaxDistance = 16;

  Operation Op;
  /// Bit N is set if it reads the result of the step N + 1 before it.
  uint16_t Producers = 0;
};

using StepList = std::vector<Step>;

/// Whether the hardware holds \p Reader until the result of \p Op is ready.
inline bool awaitsResult(const Gpu &G, const Operation &Reader,
                         const Operation &Op) {
  if (Op.Is == Kind::Matrix)
    return Reader.isValu() && G.MatrixLatency != 0;
  return Op.isValu() ? G.VectorLatency != 0
                     : Op.Is == Kind::Scalar && G.ScalarLatency != 0;
}

/// The operation of \p I, with what its operands add to its timing.
Operation operationOf(const Instruction &I);

/// One step for each instruction of \p Code, which must be final.
StepList toSteps(const Gpu &G, llvm::ArrayRef<Instruction> Code, bool IsLoop);

/// Cycles for which an s_set_vgpr_msb that follows \p Before holds its wave.
inline unsigned bankSwitchCycles(const Operation &Before) {
  if (Before.Is == Kind::Lds)
    return 3; // TRACE, as is the rest.
  return Before.Waits.waitsOnMemory() || Before.isBarrier() ? 1 : 0;
}

/// Makes \p Op, which is a branch, one that jumps.
inline void takeBranch(const Gpu &G, Operation &Op) {
  Op.Traits |= Taken;
  Op.Hold = G.TakenBranchCycles;
}

/// Cycles for which \p Steps keep the matrix unit busy.
unsigned matrixCycles(llvm::ArrayRef<Step> Steps);

} // namespace coexec

#endif // COEXEC_MODEL_SIMULATION_STEPS_H
