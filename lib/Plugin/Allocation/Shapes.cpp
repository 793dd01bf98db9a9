//===- Shapes.cpp - When each part of a value needs its register ----------===//

#include "coexec/Plugin/Allocation/Shapes.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// The lanes that \p Use names although they hold no value.
LaneBitmask findUndefinedLanes(const MachineOperand &Use, SlotIndex At,
                               const LiveInterval &Live,
                               const MachineRegisterInfo &MRI) {
  if (Use.isImplicit() || Use.getParent()->isTransient() ||
      (!Use.isUndef() && !Live.hasSubRanges()))
    return {};
  LaneBitmask Lanes =
      Use.getSubReg() != 0
          ? MRI.getTargetRegisterInfo()->getSubRegIndexLaneMask(Use.getSubReg())
          : MRI.getMaxLaneMaskForVReg(Live.reg());
  for (const LiveInterval::SubRange &Part : Live.subranges())
    if ((Part.LaneMask & Lanes).any() && Part.liveAt(At))
      Lanes &= ~Part.LaneMask;
  return Lanes;
}

void measure(Shape &S, ArrayRef<SlotIndex> Starts,
             const MachineRegisterInfo &MRI, const LiveIntervals &LIS) {
  const auto TimeOf = [&](SlotIndex Slot) -> unsigned {
    return lower_bound(Starts, Slot) - Starts.begin();
  };
  const LiveInterval &Live = *S.Of;
  SmallVector<LaneBitmask> LanesOfUnit;
  for (MCRegUnitMaskIterator Unit(MRI.getRegClass(Live.reg())->getRegister(0),
                                  MRI.getTargetRegisterInfo());
       Unit.isValid(); ++Unit)
    LanesOfUnit.push_back((*Unit).second);
  const auto Add = [&](LaneBitmask Lanes, unsigned Begin, unsigned End) {
    for (const unsigned Unit : seq<unsigned>(LanesOfUnit.size()))
      if ((LanesOfUnit[Unit] & Lanes).any())
        S.Stretches.push_back({Unit, Begin, End});
  };

  S.Width = LanesOfUnit.size();
  S.Begin = Live.empty() ? 0 : TimeOf(Live.beginIndex());
  for (const LiveRange::Segment &Each : Live) {
    S.Length += TimeOf(Each.end) - TimeOf(Each.start);
    if (!Live.hasSubRanges())
      Add(LaneBitmask::getAll(), TimeOf(Each.start), TimeOf(Each.end));
  }
  for (const LiveInterval::SubRange &Part : Live.subranges())
    for (const LiveRange::Segment &Each : Part)
      Add(Part.LaneMask, TimeOf(Each.start), TimeOf(Each.end));
  // If a load were filling such a lane, the instruction would wait for it.
  for (const MachineOperand &Use : MRI.use_nodbg_operands(Live.reg())) {
    const SlotIndex At = LIS.getInstructionIndex(*Use.getParent());
    if (const LaneBitmask Lanes = findUndefinedLanes(Use, At, Live, MRI);
        Lanes.any() && TimeOf(At) != 0)
      Add(Lanes, TimeOf(At) - 1, TimeOf(At));
  }
}

} // namespace

Shapes::Shapes(const MachineRegisterInfo &MRI, LiveIntervals &LIS) {
  std::vector<SlotIndex> Starts;
  const auto AddStarts = [&](const LiveRange &Range) {
    for (const LiveRange::Segment &Each : Range)
      Starts.push_back(Each.start);
  };
  for (const unsigned N : seq(MRI.getNumVirtRegs())) {
    const Register R = Register::index2VirtReg(N);
    if (MRI.reg_nodbg_empty(R))
      continue;
    const LiveInterval &Live = LIS.getInterval(R);
    All.push_back({&Live});
    AddStarts(Live);
    for_each(Live.subranges(), AddStarts);
  }
  sort(Starts);
  Starts.erase(unique(Starts), Starts.end());
  Duration = Starts.size();
  for (Shape &S : All)
    measure(S, Starts, MRI, LIS);
}

} // namespace coexec
