//===- Lifetimes.cpp - The cells that matter at each decision -------------===//

#include "coexec/Validate/Lifetimes.h"

using namespace llvm;

namespace coexec::validate {

static std::vector<unsigned> findStages(const Program &Code) {
  std::vector<unsigned> LastLatch(Code.Blocks.size()); // By a header's rank.
  for (const Block &B : Code.Blocks)
    for (const unsigned To : B.Next)
      if (To != NoBlock) {
        unsigned &Last = LastLatch[Code.Blocks[To].Rank];
        Last = std::max(Last, B.Rank);
      }
  std::vector<unsigned> Stages;
  unsigned End = 0;
  unsigned Stage = 0;
  for (const auto [Rank, Last] : enumerate(LastLatch)) {
    Stage += Rank > End ? 1 : 0;
    End = std::max(End, Last);
    Stages.push_back(Stage);
  }
  return Stages;
}

Lifetimes::Lifetimes(const Program &Code)
    : StageOfRank(findStages(Code)), Stages(StageOfRank.back() + 1) {
  struct Span {
    unsigned First = ~0U, Last = 0;
  };
  std::vector<Span> Spans(Code.Cells.size());
  for (const Block &B : Code.Blocks) {
    const unsigned Stage = StageOfRank[B.Rank];
    const auto Note = [&](const Operand &O) {
      if (O.Is != Operand::Scalar && O.Is != Operand::Vector)
        return;
      for (const Cell C : Code.cellsOf(O))
        if ((C & LocalCell) == 0)
          Spans[C] = {std::min(Spans[C].First, Stage),
                      std::max(Spans[C].Last, Stage)};
    };
    Note(B.Condition);
    for (const Instruction &I : B.Code)
      for_each(concat<const Operand>(I.Inputs, I.Results), Note);
  }
  const ArrayRef<Cell> Exec = Code.cellsOf(Code.Exec);
  for (Kept &Stage : Stages)
    Stage.Scalars = Exec;
  for (const auto [C, Kind, Named] : enumerate(Code.Cells, Spans))
    if (!is_contained(Exec, C))
      for (unsigned Stage = Kind.EntryValue != 0 ? 0 : Named.First;
           Stage <= Named.Last; ++Stage)
        (Kind.IsVector ? Stages[Stage].Vectors : Stages[Stage].Scalars)
            .push_back(C);
}

} // namespace coexec::validate
