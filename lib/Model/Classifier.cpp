//===- Classifier.cpp - From opcode names to operations -------------------===//
//
// A key such as FORK or L22 names the source of a figure; docs/model.md lists
// them.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/Classifier.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace coexec {
namespace {

using Words = std::initializer_list<StringRef>;

bool startsWithAny(StringRef Name, Words Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Name.starts_with(P); });
}

bool containsAny(StringRef Name, Words Parts) {
  return any_of(Parts, [&](StringRef P) { return Name.contains(P); });
}

/// The input type as the matrix tables spell it. \p Types is what follows the
/// shape in the opcode.
StringRef matrixInput(const Gpu &G, StringRef Types) {
  if (Types.starts_with("F8F6F4")) {
    if (Types.contains("_f8"))
      return G.HasMixedF8Rows ? "mixed f8" : "f8";
    return Types.contains("_f6") ? "f6" : "f4";
  }
  return StringSwitch<StringRef>(Types)
      .StartsWith("F16", "f16")
      .StartsWith("BF16", "f16")
      .StartsWith("FP8", "f8")
      .StartsWith("BF8", "f8")
      .StartsWith("I8", "i8")
      .StartsWith("IU8", "i8")
      .StartsWith("IU4", "i4")
      .StartsWith("F4", "f4")
      .StartsWith("XF32", "xf32")
      .StartsWith("F32", "f32")
      .StartsWith("F64", "f64")
      .Default("");
}

/// Turns the opcode into a key such as "sparse 16x16x32 f16", and takes the
/// first row of the GPU's table that matches it.
std::optional<Operation> classifyMatrix(const Gpu &G, StringRef Opcode) {
  const StringRef FromShape =
      Opcode.substr(Opcode.rfind('_', Opcode.find('X')) + 1);
  const StringRef Shape =
      FromShape.take_front(FromShape.find_first_not_of("0123456789X"));
  const StringRef Dimensions = Shape.rtrim('X'); // That X began "XF32".
  const StringRef Types = FromShape.substr(Dimensions.size()).ltrim('_');
  const bool Sparse = startsWithAny(Opcode, {"V_SMFMAC", "V_SWMMAC"});
  const std::string Key = (Twine(Sparse ? "sparse " : "") + Dimensions.lower() +
                           " " + matrixInput(G, Types))
                              .str();
  const auto Matches = [&](StringRef Pattern) {
    return Pattern.consume_back("*") ? StringRef(Key).starts_with(Pattern)
                                     : Pattern == Key;
  };
  for (const auto &[Row, Timing] : enumerate(G.Matrix)) {
    if (none_of(split(Timing.Shapes, ','), Matches))
      continue;
    Operation Op = simpleOperation(Kind::Matrix, 1,
                                   Opcode.contains("_SCALE") ? Scaled : 0);
    Op.Busy = Timing.Slots.Occupancy;
    Op.Detail = Row;
    // What follows in lower case names the register form and the encoding.
    Op.Variant = xxh3_64bits(Opcode.take_until(isLower).rtrim('_'));
    return Op;
  }
  return std::nullopt;
}

/// Cycles for which \p Name blocks the vector unit. FORK's figures are for
/// gfx1250, and are assumed to hold on RDNA.
unsigned vectorCycles(const Gpu &G, StringRef Name) {
  // FORK: these 64-bit integer operations run at the rate of f64.
  if (Name.contains("F64") ||
      startsWithAny(Name,
                    {"MIN_I64", "MIN_U64", "MAX_I64", "MAX_U64", "MUL_U64"}))
    return G.DoubleCycles;
  // FORK, and L22 for CDNA: 32-bit integer multiplies run at quarter rate, as
  // do quad SAD and v_perm_pk16. The 24-bit multiplies run at full rate.
  if (Name.starts_with("MUL_HI_"))
    return Name.contains("24") ? 1 : 4;
  if (startsWithAny(Name,
                    {"MUL_LO_U32", "MUL_LO_I32", "MAD_U64", "MAD_I64",
                     "MAD_NC_", "MAD_U32_e", "QSAD", "MQSAD", "PERM_PK16"}))
    return 4;
  // FORK: one cycle for each two elements converted. Assumed for gfx950.
  if (Name.starts_with("CVT_SCALE"))
    return Name.contains("PK32")   ? 16
           : Name.contains("PK16") ? 8
           : Name.contains("PK8")  ? 4
                                   : 1;
  // FORK.
  if (G.HasHalfRate64BitOps &&
      containsAny(Name, {"_B64", "_I64", "_U64", "SWAP_"}))
    return 2;
  return 1;
}

/// Which halves of a VOPD instruction \p Name can be. The lists hold the common
/// opcodes only: one that is missing costs accuracy, never correctness.
unsigned dualIssueTraits(const Gpu &G, StringRef Name) {
  const bool Long = G.HasLongDualIssue;
  if (!G.HasDualIssue || containsAny(Name, {"dpp", "sdwa"}) ||
      (!Long && Name.contains("_e64")))
    return 0;
  if (startsWithAny(Name, {"FMAC_F32", "FMAAK_F32", "FMAMK_F32", "MUL_F32",
                           "ADD_F32", "SUB_F32", "SUBREV_F32", "MOV_B32_e",
                           "CNDMASK_B32", "MAX_F32", "MIN_F32"}) ||
      (Long &&
       startsWithAny(Name, {"FMA_F32", "ADD_U32", "SUB_U32", "LSHLREV_B32",
                            "LSHRREV_B32", "ASHRREV_I32"})))
    return DualFirst | DualSecond;
  if (startsWithAny(Name, {"ADD_U32", "LSHLREV_B32", "AND_B32"}) ||
      (Long &&
       startsWithAny(Name, {"MAX_I32", "MIN_I32", "OR_B32", "XOR_B32"})))
    return DualSecond;
  return 0;
}

/// \p Name lacks the "V_".
Operation classifyVector(const Gpu &G, StringRef Name) {
  Operation Op = simpleOperation(Kind::Vector);
  if (Name.starts_with("DUAL_"))
    return Op;
  Op.Busy = vectorCycles(G, Name);
  Op.Traits = dualIssueTraits(G, Name);
  StringRef Function = Name;
  Function.consume_front("S_");
  if (startsWithAny(Function, {"EXP_", "LOG_", "RCP_", "RSQ_", "SQRT_", "SIN_",
                               "COS_", "TANH_"})) {
    Op.Is = Kind::Trans;
    Op.Busy = std::max<int>(Op.Busy, G.TransCycles);
  } else if (startsWithAny(Name, {"PK_ADD_F32", "PK_MUL_F32", "PK_FMA_F32"})) {
    Op.Is = G.MatrixBlocksPackedMath ? Kind::Packed : Kind::Vector;
    Op.Traits |= G.SplitsPackedMath ? Splittable : 0;
  } else if (G.MatrixBlocksPackedMath &&
             startsWithAny(Name, {"PK_MOV_B32", "DOT"})) {
    Op.Is = Kind::Packed;
  }
  if (startsWithAny(Name, {"CMP", "READLANE", "READFIRSTLANE", "DIV_SCALE",
                           "ADDC_", "SUBB", "MAD_U64", "MAD_I64"}) ||
      Name.contains("_CO_"))
    Op.Traits |= WritesSgpr;
  if (containsAny(Name, {"dpp", "PERMLANE", "READLANE", "READFIRSTLANE"}))
    Op.Traits |= CrossLane;
  else if (startsWithAny(Name, {"MOV_B", "ACCVGPR_", "PK_MOV_B32"}))
    Op.Traits |= Copy;
  else if (Name.starts_with("NOP"))
    Op.Traits |= Padding;
  return Op;
}

/// The size of an access. One narrower than a dword is assumed to take as long
/// as a dword.
unsigned bytesPerLane(StringRef Opcode) {
  const unsigned Addresses =
      containsAny(Opcode, {"READ2", "WRITE2", "WRXCHG2", "2ADDR"}) ? 2 : 1;
  if (containsAny(Opcode, {"DWORDX4", "B128", "XYZW"}))
    return 16;
  if (containsAny(Opcode, {"DWORDX3", "B96"}))
    return 12;
  if (containsAny(Opcode, {"DWORDX2", "_X2", "B64", "U64", "I64", "F64"}))
    return 8 * Addresses;
  return 4 * Addresses;
}

/// An access that occupies its pipe for its size over \p Rate bytes per cycle.
Operation transferOperation(const Gpu &G, Kind K, StringRef Opcode,
                            unsigned Rate) {
  Operation Op = simpleOperation(K);
  Op.Bytes = bytesPerLane(Opcode) * G.WaveSize;
  Op.Busy = std::max<unsigned>(1, divideNearest(Op.Bytes, Rate));
  return Op;
}

Operation classifyLds(const Gpu &G, StringRef Opcode) {
  const bool IsStore = containsAny(Opcode, {"WRITE", "STORE"});
  Operation Op = transferOperation(G, Kind::Lds, Opcode,
                                   IsStore ? G.LdsWriteRate : G.LdsReadRate);
  Op.Busy = std::max<int>(Op.Busy, G.LdsMinCycles);
  Op.Counts = Counter::Lds;
  Op.Traits = IsStore ? Stores : 0;
  if (IsStore && G.LdsWriteIssueRate != 0)
    Op.Hold += Op.Bytes / G.LdsWriteIssueRate;
  return Op;
}

Operation classifyMemory(const Gpu &G, StringRef Opcode) {
  Operation Op = transferOperation(G, Kind::Memory, Opcode, G.MemoryRate);
  const bool IsStore = Opcode.contains("STORE") ||
                       (Opcode.contains("ATOMIC") && !Opcode.contains("RTN"));
  Op.Traits = IsStore ? Stores : Opcode.contains("_LDS") ? WritesLds : 0;
  if (Opcode.starts_with("SCRATCH_"))
    Op.Traits |= Scratch;
  Op.Counts = IsStore && G.HasStoreCounter ? Counter::Store : Counter::Load;
  if (Opcode.contains("ASYNC"))
    Op.Counts = Counter::Async;
  if (Opcode.contains("PREFETCH"))
    Op.Counts = Counter::None;
  if (Opcode.starts_with("TENSOR_")) {
    // A tensor copy has its own engine, and its size is in a descriptor that we
    // cannot see. It is assumed to occupy the memory pipe for one cycle.
    Op.Counts = Counter::Tensor;
    Op.Bytes = 0;
    Op.Busy = 1;
  }
  return Op;
}

/// \p Name lacks the "S_".
Operation classifyScalar(const Gpu &G, StringRef Name) {
  if (startsWithAny(Name, {"LOAD_", "BUFFER_LOAD_", "SCRATCH_LOAD_", "MEMTIME",
                           "MEMREALTIME"})) {
    Operation Op = simpleOperation(Kind::ScalarLoad);
    Op.Counts = G.HasScalarLoadCounter ? Counter::Scalar : Counter::Lds;
    return Op;
  }
  if (Name.starts_with("WAIT"))
    return simpleOperation(Kind::Wait, 1, Name.contains("_soft") ? Soft : 0);
  if (Name.starts_with("NOP"))
    return simpleOperation(Kind::Nop, 1, Padding);
  // SIM: a bank switch is usually free; see bankSwitchCycles().
  if (Name.starts_with("SET_VGPR_MSB"))
    return simpleOperation(Kind::BankSwitch, 0);
  // Assumed free: these are hints to the hardware.
  if (startsWithAny(Name, {"DELAY_ALU", "CLAUSE"}))
    return {};
  if (Name.starts_with("SETPRIO") && !Name.contains("INC_WG"))
    return simpleOperation(Kind::Priority);
  if (Name.starts_with("BARRIER_SIGNAL"))
    return simpleOperation(Kind::Signal);
  if (Name.starts_with("BARRIER_WAIT"))
    return simpleOperation(Kind::BarrierWait);
  if (Name.take_until(isLower).rtrim('_') == "BARRIER")
    return simpleOperation(Kind::Barrier);
  if (startsWithAny(Name, {"BRANCH", "CBRANCH"}))
    return simpleOperation(Kind::Scalar, 1, Branch);
  return simpleOperation(Kind::Scalar);
}

/// Decodes the immediate of s_waitcnt, in which a field of all ones does not
/// wait. The export counter is not modelled. L22 encodes the others so:
///
///   gfx9   vmcnt in bits 3:0 and 15:14, lgkmcnt in bits 11:8
///   gfx11  vmcnt in bits 15:10, lgkmcnt in bits 9:4
void decodePackedWait(const Gpu &G, unsigned Bits, WaitCounts &Waits) {
  const bool Gfx9 = G.HasGfx9WaitcntLayout;
  const unsigned Load =
      Gfx9 ? (Bits & 0xf) | (Bits >> 10 & 0x30) : Bits >> 10 & 0x3f;
  const unsigned Lds = Gfx9 ? Bits >> 8 & 0xf : Bits >> 4 & 0x3f;
  if (Load < WaitCounts::MaxCount)
    Waits.require(Counter::Load, Load);
  if (Lds < static_cast<unsigned>(G.MaxLdsCount))
    Waits.require(Counter::Lds, Lds);
}

void decodeWait(const Gpu &G, StringRef Opcode, unsigned Bits,
                WaitCounts &Waits) {
  const StringRef Name = Opcode.take_until(isLower).rtrim('_');
  if (Name == "S_WAITCNT") {
    decodePackedWait(G, Bits, Waits);
    return;
  }
  if (Name == "S_WAITCNT_DEPCTR" || Name == "S_WAIT_ALU") {
    // L22: va_vdst is in bits 15:12, and vm_vsrc in bits 4:2.
    if (const unsigned Count = Bits >> 12 & 15; Count < MaxVectorResults)
      Waits.require(Counter::VectorResults, Count);
    if (const unsigned Count = Bits >> 2 & 7; Count < MaxVectorSources)
      Waits.require(Counter::VectorSources, Count);
    return;
  }
  // L22: a combined wait has the LDS count in bits 5:0 and the other in 13:8.
  StringRef Last = Name;
  if (Last.consume_back("CNT_DSCNT")) {
    Waits.require(Last.ends_with("LOAD") ? Counter::Load : Counter::Store,
                  Bits >> 8 & 0x3f);
    Waits.require(Counter::Lds, Bits & 0x3f);
    return;
  }
  const Counter Named = StringSwitch<Counter>(Name.rsplit('_').second)
                            .Case("LOADCNT", Counter::Load)
                            .Case("VMCNT", Counter::Load)
                            .Case("STORECNT", Counter::Store)
                            .Case("VSCNT", Counter::Store)
                            .Case("DSCNT", Counter::Lds)
                            .Case("LGKMCNT", Counter::Lds)
                            .Case("KMCNT", Counter::Scalar)
                            .Case("ASYNCCNT", Counter::Async)
                            .Case("TENSORCNT", Counter::Tensor)
                            .Case("XCNT", Counter::Address)
                            .Default(Counter::None);
  if (Named != Counter::None)
    Waits.require(Named, Bits);
}

} // namespace

StringRef nameOf(Unit U) {
  static constexpr std::array<StringRef, NumUnits> Names = {
      "matrix", "vector", "trans", "lds", "memory", "scalar"};
  return Names[indexOf(U)];
}

bool isMatrixOpcode(StringRef Opcode) {
  return startsWithAny(Opcode,
                       {"V_MFMA_", "V_SMFMAC_", "V_WMMA_", "V_SWMMAC_"}) &&
         !Opcode.contains("_LD_SCALE");
}

std::optional<Operation> classify(const Gpu &G, StringRef Opcode) {
  if (isMatrixOpcode(Opcode))
    return classifyMatrix(G, Opcode);
  if (Opcode.starts_with("V_"))
    return classifyVector(G, Opcode.substr(2));
  if (Opcode.starts_with("S_"))
    return classifyScalar(G, Opcode.substr(2));
  if (Opcode.starts_with("DS_"))
    return classifyLds(G, Opcode);
  if (startsWithAny(Opcode, {"BUFFER_", "TBUFFER_", "GLOBAL_", "FLAT_",
                             "SCRATCH_", "CLUSTER_", "TENSOR_", "IMAGE_"})) {
    const bool ControlsCache = containsAny(Opcode, {"_INV", "_WB"});
    return ControlsCache ? simpleOperation(Kind::Scalar)
                         : classifyMemory(G, Opcode);
  }
  if (Opcode.starts_with("AV_MOV_"))
    return simpleOperation(Kind::Vector, 1, Copy);
  return simpleOperation(Kind::Scalar);
}

Operation copyOperation(const Instruction &Copying) {
  if (Copying.Operands.empty())
    return simpleOperation(Kind::Scalar);
  const RegisterRange &To = Copying.Operands.front().Registers;
  return To.isVector() ? simpleOperation(Kind::Vector, To.Count, Copy)
                       : simpleOperation(Kind::Scalar);
}

void applyImmediate(const Gpu &G, StringRef Opcode, unsigned Immediate,
                    Operation &Op) {
  if (Op.Is == Kind::Wait)
    decodeWait(G, Opcode, Immediate, Op.Waits);
  else if (Op.Is == Kind::Nop)
    Op.Hold = (Immediate & (G.HasLongNop ? 0x7f : 0xf)) + 1;
  else if (Op.Is == Kind::Priority)
    Op.Detail = Immediate & 3;
}

} // namespace coexec
