//===- OpcodeTraits.h - What an opcode's name says --------------*- C++ -*-===//
//
// AMDGPU's instruction flags are private to the target, so names are all we
// have. The classifier reads timing from them, and this file reads meaning. The
// checker and the verifier have their own readings, so that one mistake cannot
// fool both.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_OPCODETRAITS_H
#define COEXEC_MODEL_OPCODETRAITS_H

#include "llvm/ADT/StringRef.h"

namespace coexec {

enum class OpcodeTrait : uint8_t {
  Wait,      ///< Any s_wait, whatever it waits for.
  SoftWait,  ///< One that LLVM drops if nothing is outstanding.
  AsyncMark, ///< Emits nothing, but closes a group of copies to or from LDS.
  AsyncWait, ///< For such groups. LLVM works out the real wait.
  Fence,
  Barrier,             ///< s_barrier, or any of the split and named forms.
  WholeBarrier,        ///< Both halves in one.
  SignalsBarrier,      ///< A whole barrier, or a first half.
  NumberedBarrierHalf, ///< Its operand is the number of a barrier.
  WaveBarrier,         ///< Emits nothing, but orders the accesses of a wave.
  SchedulingBarrier,
  PipelineHint, ///< sched_group_barrier and iglp_opt.
  SetsPriority,
  UniformBranch, ///< It does not depend on EXEC.
  Call,
  ComputedJump,
  EndsProgram,
  Lds,
  Global,
  Buffer,
  Flat,      ///< It may reach LDS or global memory.
  CopiesLds, ///< Between LDS and global memory, either way.
  LoadsIntoLds,
  HalfAccess, ///< It moves 16 bits to or from half a register.
  Atomic,     ///< Most atomics of LDS do not say so in their name.
  Prefetch,
  HiddenState, ///< It uses state or registers that no operand names.
  AccessesHardwareRegister, ///< s_setreg and s_getreg.
  SendsMessage,
  Scalar, ///< Any instruction of the scalar unit.
};

bool hasTrait(llvm::StringRef Name, OpcodeTrait Wanted);

} // namespace coexec

#endif // COEXEC_MODEL_OPCODETRAITS_H
