//===- FunctionCopy.cpp - Copies an allocated machine function ------------===//

#include "coexec/Plugin/Host/FunctionCopy.h"
#include "coexec/Support/Assert.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;

namespace coexec {
namespace {

using BlockMap = DenseMap<MachineBasicBlock *, MachineBasicBlock *>;

/// The late passes look frame objects up, but only to tell them apart.
void copyFrame(const MachineFrameInfo &From, MachineFrameInfo &To) {
  for (int Index = -1; Index >= From.getObjectIndexBegin(); --Index)
    To.CreateFixedObject(1, 0, From.isImmutableObjectIndex(Index),
                         From.isAliasedObjectIndex(Index));
  for (int Index = 0; Index < From.getObjectIndexEnd(); ++Index)
    To.CreateStackObject(1, Align(), From.isSpillSlotObjectIndex(Index));
  To.setStackSize(From.getStackSize());
  To.setHasCalls(From.hasCalls());
  To.setHasTailCall(From.hasTailCall());
  To.setAdjustsStack(From.adjustsStack());
  To.setMaxCallFrameSize(From.getMaxCallFrameSize());
  To.setCalleeSavedInfo(From.getCalleeSavedInfo());
  To.setCalleeSavedInfoValid(From.isCalleeSavedInfoValid());
}

void copyRegisterInfo(const MachineRegisterInfo &From,
                      MachineRegisterInfo &To) {
  To.freezeReservedRegs();
  for (const unsigned Reserved : From.getReservedRegs().set_bits())
    if (!To.isReserved(Reserved))
      To.reserveReg(Reserved, To.getTargetRegisterInfo());
  for (const auto &[Physical, Virtual] : From.liveins())
    To.addLiveIn(Physical);
  if (From.isUpdatedCSRsInitialized()) {
    SmallVector<MCPhysReg> Saved;
    for (const MCPhysReg *R = From.getCalleeSavedRegs(); *R != 0; ++R)
      Saved.push_back(*R);
    To.setCalleeSavedRegs(Saved);
  }
}

void copyBlock(MachineBasicBlock &From, const BlockMap &Copies) {
  MachineBasicBlock &To = *Copies.at(&From);
  To.setAlignment(From.getAlignment());
  for (const auto &Live : From.liveins_dbg())
    To.addLiveIn(Live);
  for (auto Next = From.succ_begin(); Next != From.succ_end(); ++Next) {
    if (From.hasSuccessorProbabilities())
      To.addSuccessor(Copies.at(*Next), From.getSuccProbability(Next));
    else
      To.addSuccessorWithoutProb(Copies.at(*Next));
  }
  for (const MachineInstr &MI : From.instrs()) {
    MachineInstr *Copy = To.getParent()->CloneMachineInstr(&MI);
    for (MachineOperand &MO : Copy->operands())
      if (MO.isMBB())
        MO.setMBB(Copies.at(MO.getMBB()));
    To.insert(To.instr_end(), Copy);
    if (MI.isBundledWithPred())
      Copy->bundleWithPred();
  }
}

} // namespace

std::unique_ptr<MachineFunction> copyFunction(MachineFunction &MF,
                                              MCContext &Symbols) {
  COEXEC_ASSERT(MF.getProperties().hasNoVRegs(), "the function is allocated");
  auto Copy = std::make_unique<MachineFunction>(
      MF.getFunction(), MF.getTarget(), MF.getSubtarget(), Symbols,
      MF.getFunctionNumber());
  Copy->getProperties().reset().set(MF.getProperties());
  Copy->setAlignment(MF.getAlignment());
  Copy->setHasInlineAsm(MF.hasInlineAsm());
  for (const MCCFIInstruction &Directive : MF.getFrameInstructions())
    (void)Copy->addFrameInst(Directive);
  copyFrame(MF.getFrameInfo(), Copy->getFrameInfo());

  BlockMap Copies;
  for (MachineBasicBlock &MBB : MF)
    Copy->push_back(Copies[&MBB] =
                        Copy->CreateMachineBasicBlock(MBB.getBasicBlock()));
  Copy->cloneInfoFrom(MF, Copies);
  copyRegisterInfo(MF.getRegInfo(), Copy->getRegInfo());
  for (MachineBasicBlock &MBB : MF)
    copyBlock(MBB, Copies);
  // Block placement breaks ties by the order of a block's predecessors.
  for (MachineBasicBlock &MBB : MF)
    transform(MBB.predecessors(), Copies.at(&MBB)->pred_begin(),
              [&](MachineBasicBlock *From) { return Copies.at(From); });
  return Copy;
}

} // namespace coexec
