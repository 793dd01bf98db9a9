//===- AgprSteering.cpp - Leaves the VGPRs to the values that need them ---===//
//
// With one wave, a CDNA kernel has 256 VGPRs and 256 AGPRs. Products and
// accesses to memory can use either, but vector arithmetic only VGPRs. The
// allocator gives out VGPRs to whatever comes first, and then moves the rest
// back and forth in each trip, or spills it. So where a loop overflows the
// VGPRs, we fill the AGPRs beforehand with values that the loop does no
// arithmetic on, the largest first.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/AgprForms.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// How many AGPRs are taken at each instruction of a function.
class AgprLoad {
public:
  AgprLoad(const MachineFunction &MF, const LiveIntervals &LIS,
           const AgprForms &Forms)
      : LIS(LIS), MRI(MF.getRegInfo()) {
    for (const MachineBasicBlock &MBB : MF)
      for (const MachineInstr &MI : MBB)
        if (!MI.isDebugInstr())
          Slots.push_back(LIS.getInstructionIndex(MI).getRegSlot());
    Taken.resize(Slots.size());
    for (const unsigned N : seq(MRI.getNumVirtRegs()))
      if (const Register R = Register::index2VirtReg(N);
          !MRI.reg_nodbg_empty(R) && Forms.isAgpr(R))
        add(R, 1);
  }

  /// Registers times instructions.
  size_t areaOf(const Web &Values) const {
    size_t Area = 0;
    for (const Register R : Values)
      forEachPlace(R, [&](size_t, int Width) { Area += Width; });
    return Area;
  }

  bool tryToAdd(const Web &Values, int Limit) {
    bool Fits = true;
    for (const Register R : Values) {
      add(R, 1);
      forEachPlace(R, [&](size_t At, int) { Fits &= Taken[At] <= Limit; });
    }
    if (!Fits)
      for (const Register R : Values)
        add(R, -1);
    return Fits;
  }

private:
  /// Counts instructions, since a trial compile numbers its slots differently
  /// from the real one, and both must choose alike.
  size_t placeOf(SlotIndex Slot) const {
    return lower_bound(Slots, Slot) - Slots.begin();
  }

  void forEachPlace(Register R, function_ref<void(size_t, int)> Visit) const {
    const auto Width = static_cast<int>(
        MRI.getTargetRegisterInfo()->getRegSizeInBits(R, MRI) / 32);
    for (const LiveRange::Segment &Part : LIS.getInterval(R))
      for (const size_t At : seq(placeOf(Part.start), placeOf(Part.end)))
        Visit(At, Width);
  }

  void add(Register R, int Sign) {
    forEachPlace(R, [&](size_t At, int Width) { Taken[At] += Sign * Width; });
  }

  const LiveIntervals &LIS;
  const MachineRegisterInfo &MRI;
  std::vector<SlotIndex> Slots;
  std::vector<int> Taken;
};

class SteeredValues final : public Change {
public:
  explicit SteeredValues(std::vector<Web> Webs) : Webs(std::move(Webs)) {}

  void apply(const Site &At) const override {
    const AgprForms Forms(At.MF, At.Isa);
    for (const Web &Values : Webs)
      Forms.moveToAgprs(Values, *At.Facts.Intervals);
  }

  void describe(Remark &R) const override {
    R << "keeps " << Field("Values", Webs.size())
      << " of a loop's values in AGPRs, since it overflows the VGPRs";
  }

private:
  std::vector<Web> Webs;
};

bool overflowsVgprs(const Site &At, const RegionBuilder &Builder) {
  const Region Loop = Builder.buildUnconstrained(*At.Where);
  const Pressure Peak =
      Liveness(Loop).peak(to_vector(seq<NodeId>(Loop.Code.size())));
  return Peak.Vector - Peak.Agprs > Builder.Budget.Vgprs;
}

/// The webs that the loop names, and that would need no copy in any inner loop.
std::vector<Web> findWebs(const Site &At, const AgprForms &Forms) {
  const MachineRegisterInfo &MRI = At.MF.getRegInfo();
  const auto IsCheap = [&](const MachineOperand &MO) {
    const MachineLoop *Loop =
        At.Facts.Loops.getLoopFor(MO.getParent()->getParent());
    return Forms.takesAgpr(MO) ||
           ((!Loop || !Loop->isInnermost()) && Forms.mayBeCopied(MO));
  };
  std::vector<Web> Found;
  DenseSet<Register> Seen;
  for (const MachineInstr *MI : At.Where->instructions()) {
    if (!MI || MI->isCopy())
      continue;
    for (const MachineOperand &MO : MI->operands()) {
      if (!MO.isReg() || !MO.getReg().isVirtual() || Seen.contains(MO.getReg()))
        continue;
      Web Values = Forms.webOf(MO.getReg());
      Seen.insert_range(Values);
      if (all_of(Values, [&](Register R) {
            return Forms.classFor(R) && !Forms.isAgpr(R) &&
                   all_of(MRI.reg_nodbg_operands(R), IsCheap);
          }))
        Found.push_back(std::move(Values));
    }
  }
  return Found;
}

class AgprSteering final : public Transform {
public:
  AgprSteering()
      : Transform({.Name = "agpr-steering",
                   .Label = "steering values into AGPRs",
                   .RemarkName = "ValuesSteered",
                   .ForScheduledLoops = Stage::BeforeAllocation}) {}

  std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &At,
                          const RegionBuilder &Builder) const override {
    const Pressure &Budget = Builder.Budget;
    const int Room = std::min<int>(Budget.Agprs, Budget.Vector - Budget.Vgprs);
    if (Room <= 0 || !overflowsVgprs(At, Builder))
      return nullptr;
    const AgprForms Forms(At.MF, At.Isa);
    AgprLoad Load(At.MF, *At.Facts.Intervals, Forms);
    const std::vector<Web> Webs = findWebs(At, Forms);
    std::vector<std::pair<size_t, size_t>> ByArea;
    for (const auto &[Index, Values] : enumerate(Webs))
      ByArea.emplace_back(Load.areaOf(Values), Index);
    sort(ByArea, std::greater<>());
    std::vector<Web> Chosen;
    for (const size_t Index : make_second_range(ByArea))
      if (Load.tryToAdd(Webs[Index], Room))
        Chosen.push_back(Webs[Index]);
    return Chosen.empty() ? nullptr
                          : std::make_unique<SteeredValues>(std::move(Chosen));
  }
};

} // namespace

const Transform &agprSteering() {
  static const AgprSteering Instance;
  return Instance;
}

} // namespace coexec
