//===- DualPairs.cpp - Keeps LLVM from forming faulty VOPD pairs ----------===//
//
// LLVM fuses only neighbours, so a marker between two instructions is enough.
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/DualIssue.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {

void separateFaultyPairs(MachineFunction &MF, RepairContext &Context) {
  const Gpu &G = Context.Isa.gpu();
  if (!G.HasDualIssue)
    return;
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  Translator Translate(Context.Isa, MF, Translator::Encoded);
  for (MachineBasicBlock &MBB : MF) {
    Instruction Before;
    for (MachineInstr &MI : instructionsWithoutDebug(MBB.begin(), MBB.end())) {
      Instruction I = Translate.translate(MI);
      if (Before.Op.Is == Kind::Vector && I.Op.Is == Kind::Vector &&
          isFaultyPair(G, Before, I))
        Context.Markers.push_back(BuildMI(MBB, MI, MI.getDebugLoc(), Marker));
      Before = std::move(I);
    }
  }
}

} // namespace coexec
