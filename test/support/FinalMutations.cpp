//===- FinalMutations.cpp - Final code that has lost something ------------===//

#include "Mutations.h"
#include "coexec/Isa/InstructionSet.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include <random>

using namespace llvm;

namespace coexec::test {
namespace {

bool is(const MachineInstr *MI, StringRef Prefix) {
  return MI && opcodeOf(*MI).name().starts_with(Prefix);
}

const MachineInstr *emittedNeighbour(const MachineInstr &MI, bool Forward) {
  const MachineInstr *Next = &MI;
  do
    Next = Forward ? Next->getNextNode() : Next->getPrevNode();
  while (Next && Next->isMetaInstruction());
  return Next;
}

/// The only wait between an LDS write and the barrier that publishes it.
bool drainsBeforeBarrier(const MachineInstr &MI) {
  const MachineInstr *Next = emittedNeighbour(MI, /*Forward=*/true);
  return is(&MI, "S_WAIT") && !is(&MI, "S_WAITCNT_DEPCTR") &&
         is(emittedNeighbour(MI, /*Forward=*/false), "DS_WRITE") && Next &&
         arrivesAtBarrier(*Next) && !Next->isInlineAsm() &&
         (is(&MI, "S_WAIT_DSCNT")
              ? MI.getOperand(0).getImm() == 0
              : opcodeOf(MI).name() == "S_WAITCNT" &&
                    (MI.getOperand(0).getImm() & 0x3f0) == 0x070 &&
                    MI.getMF()->getSubtarget().getCPU().starts_with("gfx9"));
}

/// The only invalidation between a whole barrier and a global load.
bool invalidatesAfterBarrier(const MachineInstr &MI) {
  if (!is(&MI, "GLOBAL_INV") && !is(&MI, "BUFFER_GL0_INV"))
    return false;
  const MachineInstr *Before = emittedNeighbour(MI, /*Forward=*/false);
  if (!is(Before, "S_BARRIER") || isLdsOnly(*Before))
    return false;
  for (const MachineInstr *Next = MI.getNextNode(); Next;
       Next = Next->getNextNode()) {
    if (is(Next, "GLOBAL_LOAD") && !isConstantLoad(*Next) &&
        originOf(*Next).Id != 0)
      return true;
    if (opcodeOf(*Next).name().contains("_INV") || is(Next, "S_BARRIER") ||
        Next->isCall() || Next->isInlineAsm() || isAtomicOrVolatile(*Next))
      break;
  }
  return false;
}

/// LLVM switches only if the next instruction that has VGPRs needs it, or to
/// reset the banks at the end of a block.
bool selectsHighBank(const MachineInstr &MI) {
  if (!is(&MI, "S_SET_VGPR_MSB"))
    return false;
  const int64_t New = MI.getOperand(0).getImm() & 0xff;
  const int64_t Old = MI.getOperand(0).getImm() >> 8;
  return (New & ~Old) != 0;
}

struct Removal {
  StringRef Name;
  bool (*IsNeeded)(const MachineInstr &);
};
constexpr Removal Removals[] = {{"drain", drainsBeforeBarrier},
                                {"invalidation", invalidatesAfterBarrier},
                                {"bank", selectsHighBank}};

/// Copies the result of each load in assembly straight after it, as an
/// allocator might.
void copyUnlanded(MachineFunction &MF, const Gpu &G, AAResults &AA,
                  raw_ostream &OS) {
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  InstructionSet Isa(G, *STI.getInstrInfo(), *STI.getRegisterInfo());
  for (MachineBasicBlock &MBB : MF) {
    for (MachineInstr &MI : MBB) {
      if (!MI.isInlineAsm() || MI.all_defs().empty() ||
          !StringRef(MI.getOperand(0).getSymbolName()).starts_with("ds_"))
        continue;
      const Register Result = MI.all_defs().begin()->getReg();
      MachineInstr *Copy = BuildMI(MBB, std::next(MI.getIterator()), {},
                                   Isa.opcodeNamed(opcodes::VectorMove), Result)
                               .addReg(Result);
      const bool Caught = !FinalFunction(MF, G, AA).findFault(nullptr).empty();
      Copy->eraseFromParent();
      OS << (Caught ? "caught" : "missed") << " unlanded\n";
    }
  }
}

} // namespace

void runFinalMutations(MachineFunction &MF, const Gpu &G, AAResults &AA,
                       unsigned Rounds, raw_ostream &OS) {
  numberAccesses(MF);
  const verify::Baseline Intact = FinalFunction(MF, G, AA).makeBaseline();
  const std::string Fault = FinalFunction(MF, G, AA).findFault(&Intact);
  // With no trial of stock's code, assembly is not padded in full, which a
  // baseline demands. Any removal would then seem to be caught.
  const bool IsUnpadded =
      StringRef(Fault).contains("closer than LLVM would pad") &&
      FinalFunction(MF, G, AA).findFault(nullptr).empty();
  if (!Fault.empty() && !IsUnpadded)
    OS << "missed identity\n" << MF.getName() << ": " << Fault << '\n';
  copyUnlanded(MF, G, AA, OS);
  if (IsUnpadded)
    return;
  std::mt19937 Random(MF.getInstructionCount());
  for (const Removal &Kind : Removals) {
    std::vector<MachineInstr *> Needed;
    for (MachineBasicBlock &MBB : MF)
      for (MachineInstr &MI : MBB)
        if (Kind.IsNeeded(MI))
          Needed.push_back(&MI);
    for (unsigned Round = 0; Round < std::min<size_t>(Rounds, Needed.size());
         ++Round) {
      MachineInstr *Victim = Needed[Random() % Needed.size()];
      MachineBasicBlock &MBB = *Victim->getParent();
      const auto Next = std::next(MachineBasicBlock::iterator(Victim));
      MBB.remove(Victim);
      const bool Caught = !FinalFunction(MF, G, AA).findFault(&Intact).empty();
      MBB.insert(Next, Victim);
      OS << (Caught ? "caught " : "missed ") << Kind.Name << '\n';
    }
  }
}

} // namespace coexec::test
