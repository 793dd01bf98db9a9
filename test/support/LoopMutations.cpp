//===- LoopMutations.cpp - Rewritten loops that compute something else ----===//

#include "Mutations.h"
#include "coexec/Check/LoopValues.h"

using namespace llvm;

namespace coexec::test {
namespace {

bool is(const MachineInstr &MI, StringRef Prefix) {
  return opcodeOf(MI).name().starts_with(Prefix);
}

bool isGlobalLoad(const MachineInstr &MI) {
  return (is(MI, "GLOBAL_LOAD") || is(MI, "BUFFER_LOAD")) && !MI.mayStore();
}

/// Claims that the loads may pass a global store, or a barrier that guards one.
void overtakeStores(const MachineBasicBlock &Loop, const Checker &Judge,
                    raw_ostream &OS) {
  std::vector<const MachineInstr *> Body;
  std::vector<const MachineInstr *> Loads;
  for (const MachineInstr &MI :
       instructionsWithoutDebug(Loop.begin(), Loop.end())) {
    Body.push_back(&MI);
    if (isGlobalLoad(MI) && !isConstantLoad(MI))
      Loads.push_back(&MI);
  }
  if (!Loads.empty() && any_of(Loop, [](const MachineInstr &MI) {
        return is(MI, "GLOBAL_STORE") ||
               (is(MI, "S_BARRIER") && !isLdsOnly(MI));
      }))
    report(OS, "overtaken", Judge.checkOvertaking(Body, Loads));
}

class ValueCampaign {
public:
  ValueCampaign(MachineBasicBlock &Loop, const LiveIntervals &LIS,
                raw_ostream &OS)
      : Loop(Loop), Expected(Loop, LIS), OS(OS) {}

  void run() {
    if (Expected.compare(Loop))
      OS << "missed identity\n";
    for (MachineInstr &MI : Loop) {
      if (isGlobalLoad(MI))
        advanceTwice(MI);
      else if (is(MI, "DS_") && MI.mayStore())
        repeat("effect", MI);
      else if (MI.isConditionalBranch())
        misdirect(MI);
    }
  }

private:
  void repeat(StringRef Kind, MachineInstr &MI) {
    MachineInstr *Extra = Loop.getParent()->CloneMachineInstr(&MI);
    Loop.insert(MI, Extra);
    report(OS, Kind, Expected.compare(Loop));
    Extra->eraseFromParent();
  }

  /// Runs the increment of \p Load's address twice in each trip.
  void advanceTwice(const MachineInstr &Load) {
    for (MachineInstr &MI : Loop)
      if (is(MI, "V_ADD_U32") && MI.getOperand(0).getSubReg() == 0 &&
          MI.readsVirtualRegister(MI.getOperand(0).getReg()) &&
          Load.readsVirtualRegister(MI.getOperand(0).getReg()))
        return repeat("address", MI);
  }

  void misdirect(MachineInstr &Branch) {
    MachineOperand &Target = Branch.getOperand(0);
    MachineBasicBlock *Right = Target.getMBB();
    for (MachineBasicBlock *Wrong : Loop.successors()) {
      Target.setMBB(Wrong);
      if (Wrong != Right)
        report(OS, "exit", Expected.compare(Loop));
    }
    Target.setMBB(Right);
  }

  MachineBasicBlock &Loop;
  LoopValues Expected;
  raw_ostream &OS;
};

} // namespace

void runLoopMutations(MachineFunction &MF, const Checker &Judge,
                      const LiveIntervals &LIS, raw_ostream &OS) {
  for (MachineBasicBlock &MBB : MF) {
    if (!MBB.isSuccessor(&MBB) || MBB.succ_size() != 2 ||
        !all_of(MBB.terminators(), [](const MachineInstr &MI) {
          return is(MI, "S_CBRANCH") || is(MI, "S_BRANCH");
        }))
      continue;
    overtakeStores(MBB, Judge, OS);
    ValueCampaign(MBB, LIS, OS).run();
  }
}

} // namespace coexec::test
