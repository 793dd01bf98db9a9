//===- Opcodes.cpp - What an opcode's name tells the verifier -------------===//

#include "coexec/Model/Classifier.h"
#include "coexec/Verify/Viewer.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::verify {
namespace {

bool startsWithAny(StringRef Name, std::initializer_list<StringRef> Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Name.starts_with(P); });
}

uint32_t featureIf(bool Condition, uint32_t Features) {
  return Condition ? Features : 0;
}

Pipeline pipelineOf(StringRef Name) {
  if (isMatrixOpcode(Name))
    return Pipeline::Matrix;
  if (Name.starts_with("V_"))
    return Pipeline::Vector;
  if (Name.starts_with("DS_"))
    return Pipeline::Lds;
  if (startsWithAny(Name, {"BUFFER_", "TBUFFER_", "GLOBAL_", "FLAT_",
                           "SCRATCH_", "CLUSTER_", "TENSOR_", "IMAGE_"}))
    return Pipeline::Memory;
  if (startsWithAny(Name, {"S_LOAD_", "S_STORE_", "S_BUFFER_", "S_SCRATCH_",
                           "S_ATOMIC_", "S_MEM", "S_DCACHE_", "S_GL1_INV",
                           "S_PREFETCH_", "S_ATC_"}))
    return Pipeline::ScalarMemory;
  return Pipeline::Scalar;
}

/// \p Name is the whole of LLVM's name, since only its suffix shows DPP.
uint32_t vectorFeatures(StringRef Name) {
  StringRef Function = Name.drop_front(2);
  Function.consume_front("S_");
  return featureIf(startsWithAny(Function, {"EXP_", "LOG_", "RCP_", "RSQ_",
                                            "SQRT_", "SIN_", "COS_", "TANH_"}),
                   Transcendental) |
         featureIf(Name.contains("F64"), DoublePrecision) |
         featureIf(Name.starts_with("V_DOT"), DotProduct) |
         featureIf(
             startsWithAny(Name, {"V_PK_ADD_F32", "V_PK_MUL_F32",
                                  "V_PK_FMA_F32", "V_PK_MOV_B32", "V_DOT"}),
             PackedMath) |
         featureIf(Name.contains("_dpp"), Dpp) |
         featureIf(Name.starts_with("V_PERMLANE"), Permlane) |
         featureIf(startsWithAny(Name, {"V_READLANE", "V_READFIRSTLANE"}),
                   ReadsLane) |
         featureIf(Name.starts_with("V_WRITELANE"), WritesLane) |
         featureIf(Name.starts_with("V_NOP"), Nop);
}

uint32_t accessFeatures(StringRef Name, const MCInstrDesc &Desc) {
  if (Name.contains("_INV") || Name.contains("_WB"))
    return CacheControl;
  if (Name.contains("PREFETCH"))
    return 0;
  const bool Copies = Name.contains("_LDS");
  const bool Fills = Copies && Name.contains("LOAD");
  return featureIf(Name.starts_with("FLAT_"), Flat) |
         featureIf(Fills, FillsLds) |
         featureIf(Desc.mayStore() && !Fills, WritesMemory) |
         featureIf(Copies, CopiesLds) |
         featureIf(Copies ||
                       (Name.starts_with("DS_") && Name.contains("ADDTID")) ||
                       Name.starts_with("DS_GWS"),
                   ReadsM0Early);
}

uint32_t scalarFeatures(StringRef Name) {
  return featureIf(Name == "S_NOP", Nop) |
         featureIf(Name == "S_BARRIER" || Name.starts_with("S_BARRIER_SIGNAL"),
                   Barrier) |
         featureIf(startsWithAny(
                       Name, {"S_SWAPPC", "S_SWAP_PC", "S_CALL", "SI_CALL"}),
                   Call) |
         featureIf(
             startsWithAny(Name, {"S_SETPC", "S_SET_PC", "SI_RETURN",
                                  "SI_TCRETURN", "SI_WHOLE_WAVE_FUNC_RETURN"}),
             JumpsToRegister) |
         featureIf(Name.starts_with("S_SETREG"), SetsHardwareRegister) |
         featureIf(Name.starts_with("S_GETREG"), GetsHardwareRegister) |
         featureIf(Name == "S_SET_VGPR_MSB", SwitchesBanks) |
         featureIf(startsWithAny(Name, {"S_MOVREL", "S_SENDMSG"}),
                   ReadsM0Early);
}

bool endsFlow(StringRef Name) {
  return startsWithAny(Name, {"S_BRANCH", "S_ENDPGM", "S_SETPC", "S_SET_PC",
                              "S_ADD_PC", "S_CODE_END", "S_RFE", "SI_RETURN",
                              "SI_TCRETURN", "SI_WHOLE_WAVE_FUNC_RETURN"});
}

} // namespace

FinalInstruction viewOpcode(const Gpu &G, StringRef Name,
                            const MCInstrDesc &Desc) {
  FinalInstruction I;
  I.Opcode = Name.take_until(isLower).rtrim('_');
  I.Runs = pipelineOf(Name);
  I.FallsThrough = !endsFlow(Name);
  switch (I.Runs) {
  case Pipeline::Matrix:
    I.Features = featureIf(Name.contains("_F64_"), DoublePrecision);
    if (const std::optional<Operation> Op = classify(G, Name))
      I.Shape = &G.Matrix[Op->Detail];
    break;
  case Pipeline::Vector:
    I.Features = vectorFeatures(Name);
    break;
  case Pipeline::ScalarMemory:
  case Pipeline::Lds:
  case Pipeline::Memory:
    I.Features = accessFeatures(I.Opcode, Desc);
    break;
  default:
    I.Features = scalarFeatures(I.Opcode);
  }
  return I;
}

} // namespace coexec::verify
