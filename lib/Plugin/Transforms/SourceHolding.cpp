//===- SourceHolding.cpp - Keeps a source's register from early reuse -----===//
//
// The allocator gives a register away as soon as its last reader has issued.
// But in expert mode that reader may still be running, and then the next writer
// needs an s_wait_alu. Where there are registers to spare, a fake use keeps the
// source alive until the reader is done:
//
//   wmma ..., a, b                wmma ..., v[0:7], v[8:15]
//   c = ds_load           gives   ds_load v[16:19]      and not v[0:3]
//   wmma ...                      wmma ...
//   FAKE_USE a, b
//
// The fake uses go once registers are allocated.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Transforms/Transform.h"
#include "coexec/Schedule/Problem/Liveness.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// A source is to live until \p Until has issued.
struct Hold {
  const MachineOperand *Source;
  MachineInstr *Until;
};

class HoldSources final : public Change {
public:
  explicit HoldSources(std::vector<Hold> Holds) : Holds(std::move(Holds)) {}

  std::optional<Violation> apply(const Site &At) const override {
    const MCInstrDesc &FakeUse =
        At.MF.getSubtarget().getInstrInfo()->get(TargetOpcode::FAKE_USE);
    LiveIntervals &LIS = *At.Facts.Intervals;
    SetVector<Register> Longer;
    for (const auto &[Source, Until] : Holds) {
      MachineInstr &Use =
          *BuildMI(*Until->getParent(),
                   std::next(MachineBasicBlock::iterator(Until)), DebugLoc(),
                   FakeUse)
               .addReg(Source->getReg(), {}, Source->getSubReg());
      LIS.InsertMachineInstrInMaps(Use);
      Longer.insert(Source->getReg());
    }
    for (const Register R : Longer) {
      At.MF.getRegInfo().clearKillFlags(R);
      LIS.removeInterval(R);
      LIS.createAndComputeVirtRegInterval(R);
    }
    return std::nullopt;
  }

  void describe(Remark &R) const override {
    R << "kept the registers of " << Field("Sources", Holds.size())
      << " sources from reuse while they are being read";
  }

private:
  std::vector<Hold> Holds;
};

/// Cycles after \p Reader's issue during which a write to its sources has a
/// cost.
int cyclesToHold(const Gpu &G, const Operation &Reader) {
  // One product more, since a load tends to issue just after one.
  if (Reader.Is == Kind::Matrix)
    return 2 * Reader.Busy + G.MatrixDrain;
  if (Reader.isVectorAccess())
    return std::max(G.AddressLatency, G.SourceLatency);
  return Reader.isValu() ? G.VectorDrain : 0;
}

class HoldFinder {
public:
  HoldFinder(const Site &At, const Region &Loop)
      : Loop(Loop), Code(At.Where->instructions()), LIS(*At.Facts.Intervals),
        MRI(At.MF.getRegInfo()) {
    const int Reserve =
        Loop.Budget.Vector / At.Asked.Constants.HoldingReserveDivisor;
    const Liveness Live(Loop);
    std::vector<uint32_t> ReadersLeft = Live.readerCounts();
    Pressure Now = Live.entry();
    for (NodeId N = 0; N < Code.size(); ++N) {
      Now += Live.issue(N, ReadersLeft);
      Spare.push_back(Loop.Budget.Vector - Now.Vector - Reserve);
    }
  }

  /// Matrix instructions run longest, so theirs get the spare registers first.
  std::vector<Hold> run() {
    for (const auto Unit :
         {Unit::Matrix, Unit::Memory, Unit::Lds, Unit::Trans, Unit::Vector})
      for (NodeId N = 0; N < Code.size(); ++N)
        if (Code[N] && Loop.Code[N].Op.unit() == Unit)
          for (const MachineOperand &MO : Code[N]->explicit_uses())
            if (isLastUse(MO))
              hold(N, MO);
    return std::move(Holds);
  }

private:
  LaneBitmask lanesOf(const MachineOperand &MO) const {
    return MO.getSubReg() == 0
               ? MRI.getMaxLaneMaskForVReg(MO.getReg())
               : MRI.getTargetRegisterInfo()->getSubRegIndexLaneMask(
                     MO.getSubReg());
  }

  bool isLastUse(const MachineOperand &MO) const {
    if (!MO.isReg() || !MO.getReg().isVirtual() || !MO.isUse() ||
        MO.isUndef() ||
        !StringRef(MRI.getTargetRegisterInfo()->getRegClassName(
                       MRI.getRegClass(MO.getReg())))
             .starts_with("V") ||
        MO.getParent()->definesRegister(MO.getReg(), nullptr))
      return false;
    const SlotIndex After =
        LIS.getInstructionIndex(*MO.getParent()).getRegSlot();
    const LiveInterval &Interval = LIS.getInterval(MO.getReg());
    if (!Interval.hasSubRanges())
      return !Interval.liveAt(After);
    return none_of(
        Interval.subranges(), [&](const LiveInterval::SubRange &Part) {
          return (Part.LaneMask & lanesOf(MO)).any() && Part.liveAt(After);
        });
  }

  void hold(NodeId Reader, const MachineOperand &Source) {
    // A register has a lane for each half.
    const int Size = divideCeil(lanesOf(Source).getNumLanes(), 2);
    const int Wanted = cyclesToHold(*Loop.Target, Loop.Code[Reader].Op);
    // The cycles that have passed are at least as many as either count.
    int IssueCycles = 0;
    int MatrixCycles = 0;
    NodeId Last = Reader;
    while (std::max(IssueCycles, MatrixCycles) < Wanted &&
           canHoldOver(Last + 1, Source) &&
           std::min(Spare[Last], Spare[Last + 1]) >= Size) {
      const Operation &Op = Loop.Code[Last].Op;
      IssueCycles += Op.Hold;
      MatrixCycles += Op.Is == Kind::Matrix ? Op.Busy : 0;
      Spare[Last++] -= Size;
    }
    if (Last != Reader)
      Holds.push_back({&Source, Code[Last]});
  }

  bool canHoldOver(NodeId N, const MachineOperand &Source) const {
    return Code[N] && !Code[N]->isTerminator() && !Code[N]->isBundled() &&
           !Code[N]->isCall() &&
           !Code[N]->definesRegister(Source.getReg(), nullptr);
  }

  const Region &Loop;
  std::vector<MachineInstr *> Code;
  const LiveIntervals &LIS;
  const MachineRegisterInfo &MRI;
  std::vector<int> Spare; ///< Vector registers, after each instruction.
  std::vector<Hold> Holds;
};

class SourceHolding final : public Transform {
public:
  SourceHolding()
      : Transform({.Name = "source-holding",
                   .Label = "holding sources",
                   .RemarkName = "SourcesHeld",
                   .SpendsRegisters = true}) {}

  std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &At,
                          const RegionBuilder &Builder) const override {
    // Ours could not be told from those of -fextend-variable-liveness.
    if (!At.Facts.Intervals || !At.Isa.gpu().HasExpertMode ||
        !asksForExpertMode(At.MF.getFunction()) || At.MF.hasFakeUses())
      return nullptr;
    const Region Loop = Builder.buildUnconstrained(*At.Where);
    std::vector<Hold> Holds = HoldFinder(At, Loop).run();
    return Holds.empty() ? nullptr
                         : std::make_unique<HoldSources>(std::move(Holds));
  }

  void cleanUpAfterAllocation(MachineFunction &MF) const override {
    if (MF.hasFakeUses())
      return;
    for (MachineBasicBlock &MBB : MF)
      for (MachineInstr &MI : make_early_inc_range(MBB.instrs()))
        if (MI.isFakeUse())
          MI.eraseFromBundle();
  }
};

} // namespace

const Transform &sourceHolding() {
  static const SourceHolding Instance;
  return Instance;
}

} // namespace coexec
