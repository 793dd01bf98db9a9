//===- Verification.cpp - Shows a machine function to the verifier --------===//

#include "coexec/Plugin/Lowering/Verification.h"
#include "coexec/Assembly/Statement.h"
#include "coexec/Check/Reordering.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Verify/AsyncMarks.h"
#include "coexec/Verify/Verifier.h"
#include "coexec/Verify/Viewer.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

using namespace llvm;

namespace coexec {
namespace {

verify::FinalInstruction viewOpaque(const MachineInstr &MI,
                                    verify::Viewer &View) {
  verify::FinalInstruction I;
  I.Runs = verify::Pipeline::Assembly;
  I.add(verify::Barrier, arrivesAtBarrier(MI));
  for (const MachineOperand &MO : MI.operands())
    if (MO.isReg() && !(MO.isUse() && MO.isUndef()))
      if (const auto Regs = View.registersOf(MO.getReg()))
        I.Operands.push_back({*Regs, MO.isDef() ? verify::RegisterUse::Result
                                                : verify::RegisterUse::Source});
  return I;
}

bool isMarkOrItsWait(const MachineInstr &MI) {
  return is(MI, OpcodeTrait::AsyncMark) || is(MI, OpcodeTrait::AsyncWait);
}

/// One for each instruction that \p MI stands for, or for an opaque statement.
SmallVector<verify::FinalInstruction, 1> view(const MachineInstr &MI,
                                              verify::Viewer &View) {
  if (MI.isInlineAsm()) {
    const auto Read = readStatement(MI);
    if (Read->isOpaque())
      return {viewOpaque(MI, View)};
    return map_to_vector<1>(
        Read->Instructions,
        [&](const ParsedInstruction &I) { return View.view(I.in(MI)); });
  }
  MCInst Inst;
  Inst.setOpcode(MI.getOpcode());
  for (const MachineOperand &MO : MI.explicit_operands())
    Inst.addOperand(MO.isReg()   ? MCOperand::createReg(MO.getReg())
                    : MO.isImm() ? MCOperand::createImm(MO.getImm())
                                 : MCOperand());
  return {View.view(Inst)};
}

/// A branch too far for its encoding has no operand that names a block.
const MachineBasicBlock *targetOf(const MachineInstr &MI) {
  if (!MI.isBranch(MachineInstr::IgnoreBundle))
    return nullptr;
  if (MI.getOperand(0).isMBB())
    return MI.getOperand(0).getMBB();
  return MI.getParent()->succ_empty() ? nullptr : *MI.getParent()->succ_begin();
}

verify::Xnack xnackOf(const MachineFunction &MF) {
  const StringRef Features = MF.getSubtarget().getFeatureString();
  return Features.contains("+xnack")   ? verify::Xnack::On
         : Features.contains("-xnack") ? verify::Xnack::Off
                                       : verify::Xnack::Any;
}

} // namespace

FinalFunction::FinalFunction(const MachineFunction &MF, const Gpu &G,
                             AAResults &AA, Marks AsyncMarks)
    : MF(MF), AA(AA), Aliases(AA) {
  Aliases.enableCrossIterationMode();
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  verify::Viewer View(G, *STI.getInstrInfo(), *STI.getRegisterInfo());
  Code.Target = &G;
  Code.Replay = xnackOf(MF);
  std::vector<unsigned> Starts(MF.getNumBlockIDs());
  for (const MachineBasicBlock &MBB : MF) {
    Starts[MBB.getNumber()] = Code.size();
    for (const MachineInstr &MI : MBB.instrs()) {
      if (isMarkOrItsWait(MI) ? AsyncMarks == Marks::Hidden
                              : MI.isMetaInstruction() || MI.isBundle())
        continue;
      for (auto [Part, I] : enumerate(view(MI, View))) {
        Instructions.push_back(&MI);
        Code.Instructions.push_back(std::move(I));
        Origins.push_back(originOf(MI, Part));
      }
    }
    // A trap, for example, does not return.
    if (MBB.succ_empty() && Starts[MBB.getNumber()] != Code.size())
      Code.Instructions.back().FallsThrough = false;
  }
  for (const auto [Index, MI] : enumerate(Instructions))
    if (const MachineBasicBlock *To = targetOf(*MI);
        To && Starts[To->getNumber()] < Code.size())
      Code.addBranch(Index, Starts[To->getNumber()]);
}

bool FinalFunction::mayOverlap(unsigned First, unsigned Second, bool InLds) {
  return !touchSeparateObjects(*Instructions[First], *Instructions[Second],
                               InLds, Aliases);
}

verify::Baseline FinalFunction::makeBaseline() {
  return verify::Baseline(
      {Code, Origins, std::bind_front(&FinalFunction::mayOverlap, this)});
}

std::string FinalFunction::findUnawaitedCopy() const {
  if (!hasAny(MF, OpcodeTrait::AsyncWait))
    return "";
  const FinalFunction Marked(MF, *Code.Target, AA, Marks::Shown);
  const auto Found = verify::findUnawaitedCopies(Marked.code());
  return Found.empty() ? ""
                       : quote(*Marked.Instructions[Found.front().Copy]) +
                             " may outlast the wait for its async mark";
}

std::string FinalFunction::findFault(const verify::Baseline *Stock) {
  std::vector<verify::Finding> Found = verify::verify(Code);
  // Our own code keeps every distance in full. Replay is the exception: LLVM
  // leaves long runs of accesses whole unless XNACK is known to be on.
  erase_if(Found, [](const verify::Finding &F) {
    return F.Is == verify::Severity::Close && F.Broken == verify::Rule::Replay;
  });
  // What the code does not show is the author's to know. But a new order must
  // not raise a doubt about a restore of EXEC or about a replay.
  erase_if(Found, [&](const verify::Finding &F) {
    return F.Is == verify::Severity::Unknown &&
           !(Stock && is_contained({verify::Rule::Mask, verify::Rule::Replay},
                                   F.Broken));
  });
  // In stock's order, a distance that is not known to be wrong is the author's.
  erase_if(Found, [&](const verify::Finding &F) {
    const bool InAssembly =
        Instructions[F.Index]->isInlineAsm() ||
        Instructions[F.Cause.value_or(F.Index)]->isInlineAsm();
    return isWithinStatement(F) ||
           (InAssembly && !Stock && F.Is == verify::Severity::Close);
  });
  for (const MachineInstr *MI : Instructions)
    if (MI->isInlineAsm() && readStatement(*MI)->overwritesInputOf(*MI))
      return quote(*MI) + " overwrites an input before it reads it, as an "
                          "output lacks the '&' of an early clobber";
  if (Found.empty() && Stock)
    Found = Stock->compare(
        {Code, Origins, std::bind_front(&FinalFunction::mayOverlap, this)});
  if (Found.empty())
    return findUnawaitedCopy();
  return Found.front().describe(
      [&](unsigned Index) { return quote(*Instructions[Index]); });
}

} // namespace coexec
