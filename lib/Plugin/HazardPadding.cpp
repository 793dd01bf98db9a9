//===- HazardPadding.cpp - Pads the hazards that LLVM missed --------------===//

#include "coexec/Plugin/HazardPadding.h"
#include "coexec/Model/Hazards.h"
#include "coexec/Plugin/Remarks.h"
#include "coexec/Plugin/Translator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

void insertPadding(const Gpu &G, MachineInstr &MI, unsigned States) {
  reportPadding(MI, States);
  MachineBasicBlock &MBB = *MI.getParent();
  const TargetInstrInfo &TII = *MBB.getParent()->getSubtarget().getInstrInfo();
  // Ahead of the whole bundle, which only lengthens the distance.
  const MachineBasicBlock::iterator Place(getBundleStart(MI.getIterator()));
  if (!G.countsOnlyVectorWaitStates()) {
    TII.insertNoops(MBB, Place, States);
    return;
  }
  unsigned VectorNop = 0;
  while (TII.getName(VectorNop) != "V_NOP_e32")
    ++VectorNop;
  while (States-- > 0)
    BuildMI(MBB, Place, MI.getDebugLoc(), TII.get(VectorNop));
}

} // namespace

bool padMissedHazards(MachineFunction &MF, InstructionSet &Isa) {
  Translator Translate(Isa, MF);
  std::vector<Instruction> Code;
  std::vector<MachineInstr *> Originals;
  std::vector<std::pair<size_t, size_t>> Extents(MF.getNumBlockIDs());
  for (MachineBasicBlock &MBB : MF) {
    const size_t Begin = Code.size();
    for (MachineInstr &MI : MBB.instrs()) {
      if (MI.isMetaInstruction() || MI.isBundle() || MI.isInlineAsm())
        continue;
      Code.push_back(Translate.translate(MI));
      Originals.push_back(&MI);
    }
    Extents[MBB.getNumber()] = {Begin, Code.size() - Begin};
  }
  std::vector<FlowBlock> Blocks(Extents.size());
  for (const MachineBasicBlock &MBB : MF) {
    const auto [Begin, Size] = Extents[MBB.getNumber()];
    Blocks[MBB.getNumber()].Code = ArrayRef(Code).slice(Begin, Size);
    for (const MachineBasicBlock *Before : MBB.predecessors())
      Blocks[MBB.getNumber()].Predecessors.push_back(Before->getNumber());
  }
  const std::vector<OpenHazard> Open = findOpenHazards(Isa.gpu(), Blocks);
  for (const OpenHazard &H : Open)
    insertPadding(Isa.gpu(), *Originals[H.Victim - Code.data()], H.Missing);
  return !Open.empty();
}

} // namespace coexec
