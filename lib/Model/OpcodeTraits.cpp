//===- OpcodeTraits.cpp - What an opcode's name says ----------------------===//

#include "coexec/Model/OpcodeTraits.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;

namespace coexec {

bool hasTrait(StringRef Name, OpcodeTrait Wanted) {
  switch (Wanted) {
  case OpcodeTrait::Wait:
    return Name.starts_with("S_WAIT");
  case OpcodeTrait::SoftWait:
    return Name.ends_with("_soft");
  case OpcodeTrait::AsyncMark:
    return Name == "ASYNCMARK";
  case OpcodeTrait::AsyncWait:
    return Name == "WAIT_ASYNCMARK";
  case OpcodeTrait::Fence:
    return Name == "ATOMIC_FENCE";
  case OpcodeTrait::Barrier:
    return Name.starts_with("S_BARRIER");
  case OpcodeTrait::WholeBarrier:
    return Name == "S_BARRIER";
  case OpcodeTrait::SignalsBarrier:
    return Name == "S_BARRIER" || Name.starts_with("S_BARRIER_SIGNAL");
  case OpcodeTrait::NumberedBarrierHalf:
    return Name == "S_BARRIER_SIGNAL_IMM" || Name == "S_BARRIER_WAIT";
  case OpcodeTrait::WaveBarrier:
    return Name == "WAVE_BARRIER";
  case OpcodeTrait::SchedulingBarrier:
    return Name == "SCHED_BARRIER";
  case OpcodeTrait::PipelineHint:
    return Name == "SCHED_GROUP_BARRIER" || Name == "IGLP_OPT";
  case OpcodeTrait::SetsPriority:
    return Name == "S_SETPRIO";
  case OpcodeTrait::UniformBranch:
    return Name == "S_BRANCH" || Name.starts_with("S_CBRANCH_SCC") ||
           Name.starts_with("S_CBRANCH_VCC");
  case OpcodeTrait::Call:
    return Name.starts_with("S_SWAPPC") || Name.starts_with("S_CALL");
  case OpcodeTrait::ComputedJump:
    return Name.starts_with("S_ADD_PC") || Name.starts_with("S_SETPC");
  case OpcodeTrait::EndsProgram:
    return Name.starts_with("S_ENDPGM");
  case OpcodeTrait::Lds:
    return Name.starts_with("DS_");
  case OpcodeTrait::Global:
    return Name.starts_with("GLOBAL_");
  case OpcodeTrait::Buffer:
    return Name.starts_with("BUFFER_") || Name.starts_with("TBUFFER_");
  case OpcodeTrait::Flat:
    return Name.starts_with("FLAT_");
  case OpcodeTrait::CopiesLds:
    return Name.contains("_LDS");
  case OpcodeTrait::LoadsIntoLds:
    return Name.contains("_LDS") && Name.contains("LOAD");
  case OpcodeTrait::HalfAccess:
    return Name.contains("_D16");
  case OpcodeTrait::Atomic:
    return Name.contains("_ATOMIC_");
  case OpcodeTrait::Prefetch:
    return Name.contains("PREFETCH");
  case OpcodeTrait::HiddenState:
    return Name.starts_with("S_GETPC") || Name.starts_with("S_SET") ||
           Name.starts_with("S_MEM") || Name.starts_with("DS_GWS") ||
           Name.contains("MOVREL") || Name.contains("SWAPREL") ||
           Name.contains("PIPEFLUSH");
  case OpcodeTrait::AccessesHardwareRegister:
    return Name.starts_with("S_SETREG") || Name.starts_with("S_GETREG");
  case OpcodeTrait::SendsMessage:
    return Name.starts_with("S_SENDMSG");
  case OpcodeTrait::Scalar:
    return Name.starts_with("S_");
  }
  llvm_unreachable("every trait has a case");
}

} // namespace coexec
