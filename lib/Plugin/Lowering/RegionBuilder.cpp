//===- RegionBuilder.cpp - From machine code to a Region ------------------===//

#include "coexec/Plugin/Lowering/RegionBuilder.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Plugin/Options/Settings.h"

using namespace llvm;

namespace coexec {
namespace {

/// Where there are AGPRs, the allocator moves into them whatever no vector
/// instruction touches, whichever class it had.
void allowAgprs(Region &R) {
  DenseSet<uint32_t> Touched;
  for (const Instruction &I : R.Code)
    if (I.Op.isValu())
      for (const Operand &O : I.Operands)
        Touched.insert_range(seq(O.Registers.First, O.Registers.end()));
  const auto Widen = [&](RegisterRange &Range) {
    if (Range.File == RegisterFile::Vgpr &&
        none_of(seq(Range.First, Range.end()),
                [&](uint32_t Number) { return Touched.contains(Number); }))
      Range.File = RegisterFile::AnyVector;
  };
  for (Instruction &I : R.Code)
    for (Operand &O : I.Operands)
      Widen(O.Registers);
  for (Block &B : R.Blocks)
    for_each(concat<RegisterRange>(B.LiveIn, B.LiveOut), Widen);
}

} // namespace

Region RegionBuilder::buildUnconstrained(const MachineRegion &Where) const {
  const std::vector<MachineInstr *> Code = Where.instructions();
  Region R;
  R.Target = &Isa.gpu();
  R.IsLoop = Where.IsLoop;
  R.Allocated = Facts.Intervals == nullptr;
  R.Waves = Waves;
  R.Waves.Staggered = Where.Staggered;
  R.Budget = Budget;
  const MachineFunction &MF = *Where.Blocks.front()->getParent();
  R.ExpertMode = Isa.gpu().HasExpertMode && asksForExpertMode(MF.getFunction());
  Translator Translate(Isa, MF);
  for (const MachineInstr *MI : Code) {
    R.Code.push_back(MI ? Translate.translate(*MI) : Instruction());
    if (!MI)
      R.Blocks.push_back({static_cast<NodeId>(R.Code.size()), {}, {}});
  }
  timeAsyncWaits(R, Code);
  for (const auto [MBB, B] : zip_equal(Where.Blocks, R.Blocks))
    B.IsRare = Where.IsLoop && is_contained(Where.RareBlocks, MBB);
  if (const LiveIntervals *LIS = Facts.Intervals) {
    for (const auto [MBB, B] : zip_equal(Where.Blocks, R.Blocks)) {
      B.LiveIn = Translate.liveAt(LIS->getMBBStartIdx(MBB), *LIS);
      B.LiveOut = Translate.liveAt(LIS->getMBBEndIdx(MBB).getPrevSlot(), *LIS);
    }
    if (Budget.Agprs > 0)
      allowAgprs(R);
  }
  return R;
}

Region RegionBuilder::build(const MachineRegion &Where,
                            IterationBoundary Boundary) const {
  Region R = buildUnconstrained(Where);
  constrain(R, Where.instructions(), Boundary);
  return R;
}

void RegionBuilder::constrain(Region &R, Originals Source,
                              IterationBoundary Boundary) const {
  addFenceConstraints(R, Source, Rules, Isa, Boundary);
  addMemoryConstraints(R, Source, Isa, Facts.Aliases, Boundary);
}

} // namespace coexec
