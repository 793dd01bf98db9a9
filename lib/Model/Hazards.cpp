//===- Hazards.cpp - Distances that software must keep --------------------===//

#include "coexec/Model/Hazards.h"
#include "llvm/ADT/DenseMap.h"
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
  const bool ByMemory = O.Second.Is == Kind::Lds || O.Second.Is == Kind::Memory;
  if (!O.Earlier.writes()) {
    if (!O.Later.writes() || !(O.Second.isValu() || (ByMemory && G.isCdna())))
      return 0;
    return O.Earlier.Use == Role::Accumulate ? Table.AccumulatorOverwritten
                                             : Table.FactorOverwritten;
  }
  if (O.Second.Is != Kind::Matrix) {
    if (ByMemory && !O.Later.writes())
      return Table.ResultToMemory;
    return O.Second.isValu() || (ByMemory && G.isCdna()) ? Table.ResultToVector
                                                         : 0;
  }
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
  const bool AfterTrans = O.First.Is == Kind::Trans && O.Second.isValu() &&
                          O.Second.Is != Kind::Trans;
  if (!O.Earlier.writes())
    return AfterTrans && O.Later.writes() && !G.isCdna() ? Table.TransToVector
                                                         : 0;
  if (O.Later.writes())
    return 0;
  if (!O.Earlier.Registers.isVector()) {
    if (O.Second.Is == Kind::Memory)
      return Table.VectorSgprToMemory;
    return O.Second.isValu() ? Table.VectorSgprToVector : 0;
  }
  if (O.Second.Is == Kind::Matrix)
    return Table.VectorToMatrix;
  if (O.Second.has(CrossLane) && Table.VectorToCrossLane != 0)
    return Table.VectorToCrossLane;
  if (AfterTrans)
    return Table.TransToVector;
  return O.First.Is == Kind::Packed && O.Second.isValu() ? Table.PackedToVector
                                                         : 0;
}

using AddedStates = DenseMap<const Instruction *, unsigned>;

/// Looks back along every path, as far as a hazard reaches.
OpenHazard worstHazard(const Gpu &G, ArrayRef<FlowBlock> Blocks, unsigned Start,
                       size_t Index, const AddedStates &Added) {
  struct Walk {
    unsigned Block;
    size_t Count; ///< Of its instructions that come before.
    unsigned States;
  };
  OpenHazard Worst{nullptr, &Blocks[Start].Code[Index], 0};
  SmallVector<Walk> Walks{{Start, Index, 0}};
  SmallDenseMap<unsigned, unsigned> Nearest;
  while (!Walks.empty()) {
    auto [Block, Count, States] = Walks.pop_back_val();
    for (const Instruction &Earlier :
         reverse(Blocks[Block].Code.take_front(Count))) {
      if (States >= MaxWaitStates)
        break;
      if (Earlier.Op.Is == Kind::Matrix)
        if (const unsigned Needed =
                requiredWaitStates(G, Earlier, *Worst.Victim);
            Needed > States + Worst.Missing)
          Worst = {&Earlier, Worst.Victim, Needed - States};
      States += providedWaitStates(G, Earlier.Op) + Added.lookup(&Earlier);
    }
    for (const unsigned Before : Blocks[Block].Predecessors) {
      unsigned &Best = Nearest.try_emplace(Before, MaxWaitStates).first->second;
      if (States < Best) {
        Best = States;
        Walks.push_back({Before, SIZE_MAX, States});
      }
    }
  }
  return Worst;
}

} // namespace

std::vector<OpenHazard> findOpenHazards(const Gpu &G,
                                        ArrayRef<FlowBlock> Blocks) {
  std::vector<OpenHazard> Found;
  AddedStates Added;
  for (const auto &[Number, Block] : enumerate(Blocks)) {
    for (const auto &[Index, I] : enumerate(Block.Code)) {
      if (!I.Op.usesVectorPort() && (I.Op.Is < Kind::Lds || !G.isCdna()))
        continue;
      if (const OpenHazard Worst = worstHazard(G, Blocks, Number, Index, Added);
          Worst.Missing != 0) {
        Found.push_back(Worst);
        Added[&I] = Worst.Missing;
      }
    }
  }
  return Found;
}

unsigned requiredWaitStates(const Gpu &G, const Instruction &First,
                            const Instruction &Second) {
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
