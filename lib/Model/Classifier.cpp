//===- Classifier.cpp - What an opcode costs on one GPU -------------------===//

#include "coexec/Model/Classifier.h"
#include "coexec/Model/OpcodeTable.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace coexec {
namespace {

unsigned traitIf(bool Condition, Trait T) { return Condition ? T : 0; }

/// Turns the opcode into a key such as "sparse 16x16x32 f16", and takes the
/// first row of the GPU's table that matches it.
std::optional<Operation> classifyMatrix(const Gpu &G, OpcodeRef Opcode) {
  const StringRef Name = Opcode.name();
  const StringRef FromShape = Name.substr(Name.rfind('_', Name.find('X')) + 1);
  // A last X begins the type xf32.
  const StringRef Shape =
      FromShape.take_front(FromShape.find_first_not_of("0123456789X"))
          .rtrim('X');
  StringRef Inputs = Opcode->Inputs;
  if (!G.HasMixedF8Rows)
    Inputs.consume_front("mixed ");
  const std::string Key = (Opcode.is(OpcodeTrait::Sparse) ? "sparse " : "") +
                          Shape.lower() + " " + Inputs.str();
  const auto Matches = [&](StringRef Pattern) {
    return Pattern.consume_back("*") ? StringRef(Key).starts_with(Pattern)
                                     : Pattern == Key;
  };
  for (const auto &[Row, Timing] : enumerate(G.Matrix)) {
    if (none_of(split(Timing.Shapes, ','), Matches))
      continue;
    Operation Op = simpleOperation(
        Kind::Matrix, 1, traitIf(Opcode.is(OpcodeTrait::Scaled), Scaled));
    Op.Busy = Timing.Slots.Occupancy;
    Op.Detail = Row;
    Op.Variant = xxh3_64bits(stemOf(Name));
    return Op;
  }
  return std::nullopt;
}

unsigned vectorCycles(const Gpu &G, OpcodeRef Opcode) {
  if (Opcode.is(OpcodeTrait::DoubleRate))
    return G.DoubleCycles;
  const bool IsHalfRate =
      G.HasHalfRate64BitOps && Opcode.is(OpcodeTrait::MayBeHalfRate);
  return std::max<unsigned>(Opcode->Cycles, IsHalfRate ? 2 : 1);
}

unsigned dualIssueTraits(const Gpu &G, OpcodeRef Opcode) {
  if (!G.HasDualIssue || Opcode.is(OpcodeTrait::NeverPaired))
    return 0;
  if (G.HasLongDualIssue)
    return Opcode->Halves | Opcode->LongHalves;
  return Opcode.is(OpcodeTrait::LongEncoding) ? 0 : Opcode->Halves;
}

Operation classifyVector(const Gpu &G, OpcodeRef Opcode) {
  Operation Op = simpleOperation(Opcode->Is);
  if (Opcode.is(OpcodeTrait::DualPair))
    return Op;
  if (G.MatrixBlocksPackedMath && Opcode.is(OpcodeTrait::BlockedByMatrix))
    Op.Is = Kind::Packed;
  Op.Busy = vectorCycles(G, Opcode);
  if (Op.Is == Kind::Trans)
    Op.Busy = std::max<int>(Op.Busy, G.TransCycles);
  Op.Traits = dualIssueTraits(G, Opcode) |
              traitIf(Opcode.is(OpcodeTrait::WritesSgpr), WritesSgpr);
  if (G.SplitsPackedMath && Opcode.is(OpcodeTrait::PackedF32))
    Op.Traits |= Splittable;
  if (Opcode.is(OpcodeTrait::CrossLane))
    Op.Traits |= CrossLane;
  else if (Opcode.is(OpcodeTrait::VectorMove))
    Op.Traits |= Copy;
  else if (Opcode.is(OpcodeTrait::VectorNop))
    Op.Traits |= Padding;
  return Op;
}

/// An access that occupies its pipe for its size over \p Rate bytes per cycle.
Operation transferOperation(const Gpu &G, OpcodeRef Opcode, unsigned Rate) {
  Operation Op = simpleOperation(Opcode->Is);
  Op.Bytes = Opcode->LaneBytes * G.WaveSize *
             (Opcode.is(OpcodeTrait::TwoAddresses) ? 2 : 1);
  Op.Busy = std::max<unsigned>(1, divideNearest(Op.Bytes, Rate));
  return Op;
}

Operation classifyLds(const Gpu &G, OpcodeRef Opcode) {
  const bool IsStore = Opcode.is(OpcodeTrait::Stores);
  Operation Op =
      transferOperation(G, Opcode, IsStore ? G.LdsWriteRate : G.LdsReadRate);
  Op.Busy = std::max<int>(Op.Busy, G.LdsMinCycles);
  Op.Counts = Counter::Lds;
  Op.Traits = traitIf(IsStore, Stores);
  if (IsStore && G.LdsWriteIssueRate != 0)
    Op.Hold += Op.Bytes / G.LdsWriteIssueRate;
  return Op;
}

Operation classifyMemory(const Gpu &G, OpcodeRef Opcode) {
  Operation Op = transferOperation(G, Opcode, G.MemoryRate);
  const bool IsStore = Opcode.is(OpcodeTrait::Stores) ||
                       Opcode.is(OpcodeTrait::AtomicWithoutResult);
  Op.Traits = traitIf(IsStore, Stores) |
              traitIf(Opcode.is(OpcodeTrait::LoadsIntoLds), WritesLds) |
              traitIf(Opcode.is(OpcodeTrait::Scratch), Scratch);
  Op.Counts = IsStore && G.HasStoreCounter ? Counter::Store : Counter::Load;
  if (Opcode.is(OpcodeTrait::Async))
    Op.Counts = Counter::Async;
  if (Opcode.is(OpcodeTrait::Prefetch))
    Op.Counts = Counter::None;
  if (Opcode.is(OpcodeTrait::Tensor)) {
    // A tensor copy has its own engine, and its size is in a descriptor that we
    // cannot see. It is assumed to occupy the memory pipe for one cycle.
    Op.Counts = Counter::Tensor;
    Op.Bytes = 0;
    Op.Busy = 1;
    Op.Hold = 3; // TRACE.
  }
  return Op;
}

Operation classifyScalar(const Gpu &G, OpcodeRef Opcode) {
  // SIM: a bank switch is usually free; see bankSwitchCycles().
  const bool IsFree = Opcode.is(Kind::Free) || Opcode.is(Kind::BankSwitch);
  Operation Op =
      simpleOperation(Opcode->Is, IsFree ? 0 : 1,
                      traitIf(Opcode.is(OpcodeTrait::SoftWait), Soft) |
                          traitIf(Opcode.is(Kind::Nop), Padding) |
                          traitIf(Opcode.is(OpcodeTrait::Branch), Branch));
  if (Op.has(Branch))
    Op.Hold = G.UntakenBranchCycles;
  else if (Op.Is == Kind::Scalar && G.ScalarLatency != 0)
    Op.Busy = Opcode->Cycles;
  else if (Op.Is == Kind::ScalarLoad)
    Op.Counts = G.HasScalarLoadCounter ? Counter::Scalar : Counter::Lds;
  return Op;
}

void decodeWait(const Gpu &G, OpcodeRef Opcode, unsigned Immediate,
                WaitCounts &Waits) {
  for (const WaitField &Field : Opcode->Waits) {
    const unsigned Bits = bitsOf(G, Field);
    if (Opcode.is(OpcodeTrait::HasOptionalCounts) && (Immediate & Bits) == Bits)
      continue;
    unsigned Count = 0;
    for (unsigned Left = Bits, Place = 0; Left != 0; Left &= Left - 1, ++Place)
      Count |= (Immediate >> countr_zero(Left) & 1) << Place;
    Waits.require(Field.Of, Count);
  }
}

} // namespace

StringRef nameOf(Unit U) {
  static constexpr std::array<StringRef, NumUnits> Names = {
      "matrix", "vector", "trans", "lds", "memory", "scalar"};
  return Names[indexOf(U)];
}

std::optional<Operation> classify(const Gpu &G, OpcodeRef Opcode) {
  switch (Opcode->Is) {
  case Kind::Matrix:
    return classifyMatrix(G, Opcode);
  case Kind::Vector:
  case Kind::Trans:
    return classifyVector(G, Opcode);
  case Kind::Lds:
    return classifyLds(G, Opcode);
  case Kind::Memory:
    return classifyMemory(G, Opcode);
  default:
    return classifyScalar(G, Opcode);
  }
}

Operation copyOperation(const Instruction &Copying) {
  if (Copying.Operands.empty())
    return simpleOperation(Kind::Scalar);
  const RegisterRange &To = Copying.Operands.front().Registers;
  return To.isVector() ? simpleOperation(Kind::Vector, To.Count, Copy)
                       : simpleOperation(Kind::Scalar);
}

void applyImmediate(const Gpu &G, OpcodeRef Opcode, unsigned Immediate,
                    Operation &Op) {
  if (Op.Is == Kind::Wait) {
    decodeWait(G, Opcode, Immediate, Op.Waits);
    constexpr unsigned ScalarResultsField = 1; // sa_sdst.
    Op.Detail = Opcode.is(OpcodeTrait::WaitsForAlu) &&
                (Immediate & ScalarResultsField) == 0;
  } else if (Op.Is == Kind::Nop) {
    Op.Hold = (Immediate & (G.HasLongNop ? 0x7f : 0xf)) + 1;
  } else if (Op.Is == Kind::Priority) {
    Op.Detail = Immediate & 3;
  }
}

} // namespace coexec
