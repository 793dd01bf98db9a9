//===- Hazards.cpp - Distances that software must keep --------------------===//

#include "coexec/Model/Hazards.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

/// Two instructions, and an operand of each that overlap.
struct Overlap {
  const Operation &First;
  const Operand &Earlier;
  const Operation &Second;
  const Operand &Later;
};

unsigned afterMatrix(const Gpu &G, const Overlap &O) {
  const MatrixHazards &Table = G.Matrix[O.First.Detail].Hazards;
  const bool IsExposed = O.Second.isValu() || (O.Second.isVectorAccess() &&
                                               G.HasHazardsIntoAccesses);
  if (!O.Earlier.writes()) {
    if (!O.Later.writes() || !IsExposed)
      return 0;
    return O.Earlier.Use == Role::Accumulate ? Table.AccumulatorOverwritten
                                             : Table.FactorOverwritten;
  }
  if (O.Second.isVectorAccess() && !O.Later.writes())
    return Table.ResultToMemory;
  if (O.Second.Is != Kind::Matrix)
    return IsExposed ? Table.ResultToVector : 0;
  if (O.Later.Use == Role::Read)
    return Table.ResultToFactor;
  if (O.Later.Use != Role::Accumulate)
    return 0;
  const bool Chained = O.Earlier.Registers == O.Later.Registers &&
                       O.First.Detail == O.Second.Detail &&
                       O.First.Variant == O.Second.Variant;
  return Chained ? Table.ResultToSameAccumulator
                 : Table.ResultToOtherAccumulator;
}

unsigned afterValu(const Gpu &G, const Overlap &O) {
  const VectorHazards &Table = G.Hazards;
  const bool AfterTrans = O.First.Is == Kind::Trans &&
                          O.Second.usesVectorPort() &&
                          O.Second.Is != Kind::Trans;
  if (!O.Earlier.writes())
    return AfterTrans && O.Later.writes() && G.HasSeparateTransUnit
               ? Table.TransToVector
               : 0;
  if (O.Later.writes())
    return 0;
  if (!O.Earlier.Registers.isVector()) {
    if (O.Second.Is == Kind::Memory)
      return Table.VectorSgprToMemory;
    return O.Second.isValu() ? Table.VectorSgprToVector : 0;
  }
  if (O.Second.Is == Kind::Matrix)
    return std::max<unsigned>(Table.VectorToMatrix,
                              AfterTrans ? Table.TransToVector : 0);
  if (O.Second.has(CrossLane) && Table.VectorToCrossLane != 0)
    return Table.VectorToCrossLane;
  if (AfterTrans)
    return Table.TransToVector;
  return O.First.Is == Kind::Packed && O.Second.isValu() ? Table.PackedToVector
                                                         : 0;
}

unsigned afterAccess(const Gpu &G, const Instruction &First,
                     const Instruction &Second) {
  if (G.Hazards.WideStoreToVector == 0 || !Second.Op.usesVectorPort())
    return 0;
  // Only data can be wider than an address.
  const auto IsOverwrittenData = [&](const Operand &Data) {
    return !Data.writes() && Data.Registers.isVector() &&
           Data.Registers.Count > 2 &&
           any_of(Second.Operands, [&](const Operand &O) {
             return O.writes() && O.Registers.overlaps(Data.Registers);
           });
  };
  const auto IsOffset = [](const Operand &O) {
    return O.Registers.File == RegisterFile::Sgpr && O.Registers.Count == 1;
  };
  if (none_of(First.Operands, IsOverwrittenData))
    return 0;
  const bool HasSgprOffset =
      First.is(OpcodeTrait::Buffer) && any_of(First.Operands, IsOffset);
  return G.Hazards.WideStoreToVector - (HasSgprOffset ? 1 : 0);
}

} // namespace

unsigned requiredWaitStates(const Gpu &G, const Instruction &First,
                            const Instruction &Second) {
  if (First.Op.Is == Kind::Memory)
    return afterAccess(G, First, Second);
  if (!First.Op.usesVectorPort())
    return 0;
  const auto Rule = First.Op.Is == Kind::Matrix ? afterMatrix : afterValu;
  unsigned States = 0;
  for (const Operand &Earlier : First.Operands)
    for (const Operand &Later : Second.Operands)
      if (Earlier.Registers.overlaps(Later.Registers))
        States =
            std::max(States, Rule(G, {First.Op, Earlier, Second.Op, Later}));
  return States;
}

} // namespace coexec
