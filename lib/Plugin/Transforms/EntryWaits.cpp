//===- EntryWaits.cpp - Keeps a loop's entry out of its waits -------------===//
//
// A wait in a loop has to hold on the path from the entry too. If the loads
// were issued in another order there, LLVM makes it tighter than later
// iterations need:
//
//   entry:  load a; load b      loop:  wait vmcnt(0)    for b, on entry; later,
//                                      use b; load b    vmcnt(1) would do
//                                      use a; load a
//
// A wait for b at the end of the entry takes that path out of LLVM's count. It
// costs at most one latency for the whole loop.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/Dependences.h"
#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "coexec/Plugin/Transforms/Transform.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

class WaitOnEntry final : public Change {
public:
  explicit WaitOnEntry(unsigned Allowed) : Allowed(Allowed) {}

  void apply(const Site &At) const override {
    for (MachineBasicBlock *Entry : At.Where->entries())
      waitBefore(*Entry, Entry->getFirstTerminator(), At.Isa, Counter::Load,
                 Allowed);
  }

  void describe(Remark &R) const override {
    R << "waits for all but " << Field("Loads", Allowed)
      << " loads before a loop, so that its own waits can be looser";
  }

private:
  unsigned Allowed;
};

/// The fewest loads that follow the one into \p Result, on any path of at most
/// \p Blocks blocks to the end of \p MBB. MaxCount if there is no such load.
unsigned loadsBehind(const MachineBasicBlock &MBB, Register Result,
                     InstructionSet &Isa, unsigned Blocks) {
  const TargetRegisterInfo *TRI =
      MBB.getParent()->getSubtarget().getRegisterInfo();
  unsigned Behind = 0;
  for (const MachineInstr &MI : reverse(MBB.instrs())) {
    if (MI.isBundle() || MI.isMetaInstruction())
      continue;
    const std::optional<Instruction> I = Isa.describe(MI.getOpcode());
    const bool IsLoad = I && I->Op.Counts == Counter::Load;
    if (MI.modifiesRegister(Result, TRI))
      return IsLoad ? Behind : WaitCounts::MaxCount;
    Behind += IsLoad ? 1 : 0;
  }
  unsigned Earlier = WaitCounts::MaxCount;
  if (Blocks > 1 && MBB.pred_size() <= 2)
    for (const MachineBasicBlock *From : MBB.predecessors())
      Earlier = std::min(Earlier, loadsBehind(*From, Result, Isa, Blocks - 1));
  return std::min(Behind + Earlier, WaitCounts::MaxCount);
}

class EntryWaits final : public Transform {
public:
  EntryWaits()
      : Transform({.Name = "entry-waits",
                   .Label = "waiting on entry",
                   .RemarkName = "EntryWaitAdded"}) {}

  std::unique_ptr<Change>
  proposeForScheduledLoop(const Site &At,
                          const RegionBuilder &Builder) const override {
    const Region Loop = Builder.buildUnconstrained(*At.Where);
    const unsigned Blocks = At.Asked.Constants.EntryWaitBlocks;
    const std::vector<MachineInstr *> Code = At.Where->instructions();
    const BitVector Carried = findCarriedLoads(Loop);
    unsigned Allowed = WaitCounts::MaxCount;
    unsigned BehindInLoop = 0;
    for (NodeId N = Code.size(); N-- > 0;) {
      if (Carried[N] && Code[N]->getNumExplicitDefs() != 0)
        for (const MachineBasicBlock *Entry : At.Where->entries())
          if (const unsigned Behind = loadsBehind(
                  *Entry, Code[N]->getOperand(0).getReg(), At.Isa, Blocks);
              Behind < BehindInLoop)
            Allowed = std::min(Allowed, Behind);
      BehindInLoop += Loop.Code[N].Op.Counts == Counter::Load ? 1 : 0;
    }
    return Allowed == WaitCounts::MaxCount
               ? nullptr
               : std::make_unique<WaitOnEntry>(Allowed);
  }

private:
  /// Those whose results the next iteration reads.
  static BitVector findCarriedLoads(const Region &Loop) {
    BitVector Carried(Loop.Code.size());
    for (const Dependence &D : findDependences(Loop.Code, /*IsLoop=*/true))
      if (D.Carried && D.ReadsResult &&
          Loop.Code[D.From].Op.Counts == Counter::Load)
        Carried.set(D.From);
    return Carried;
  }
};

} // namespace

const Transform &entryWaits() {
  static const EntryWaits Instance;
  return Instance;
}

} // namespace coexec
