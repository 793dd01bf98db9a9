//===- AssemblyHazards.cpp - Pads into and out of statements --------------===//
//
// A statement may hold any instruction, and so meet any hazard, while the model
// knows only those that cost time. So here we pad what the verifier finds.
// Stock's order gets only what is known to be needed: any other distance is the
// author's.
//
//===----------------------------------------------------------------------===//

#include "coexec/Check/Walks.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/Verification.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"

using namespace llvm;

namespace coexec {
namespace {

struct Padding {
  unsigned WaitStates = 0;
  bool Drains = false; ///< It waits for all scalar and vector results.
};

using Paddings = DenseMap<const MachineInstr *, Padding>;

/// The wait states planned so far on every path from the cause of \p F.
unsigned paddedSince(const verify::Finding &F, const FinalFunction &Final,
                     const Paddings &Planned) {
  const ArrayRef<const MachineInstr *> Code = Final.instructions();
  unsigned States = 0;
  for (unsigned Index = F.Index; Index != 0 && Index - 1 != F.Cause &&
                                 !Final.code()[Index].has(verify::BranchTarget);
       --Index)
    if (Index > 1 && Code[Index - 1] != Code[Index - 2] &&
        Code[Index - 1] != Code[F.Index])
      States += Planned.lookup(Code[Index - 1]).WaitStates;
  return States;
}

Paddings findPadding(const MachineFunction &MF, const RepairContext &Context) {
  const Gpu &G = Context.Isa.gpu();
  const FinalFunction Final(MF, G, *Context.Aliases);
  verify::Findings Found;
  for (const auto Check : {verify::checkHazards, verify::checkMatrixHazards,
                           verify::checkSgprReadHazards})
    Check(Final.code(), Found);
  Paddings Needed;
  for (const verify::Finding &F : Found.take()) {
    const bool IsCertain = F.Is >= verify::Severity::FirstStepping;
    if (Final.isWithinStatement(F) ||
        (!IsCertain && (!Context.Stock || F.Broken == verify::Rule::Replay)))
      continue;
    const unsigned Missing =
        F.MissingWaitStates -
        std::min(F.MissingWaitStates, paddedSince(F, Final, Needed));
    if (F.MissingWaitStates != 0 && Missing == 0)
      continue;
    Padding &Own = Needed[Final.instructions()[F.Index]];
    // RDNA's other hazards end with s_wait_alu, and some with nothing else.
    if (F.MissingWaitStates == 0 ||
        (G.Isa == Family::Rdna3 && F.Broken == verify::Rule::Hazard &&
         F.MissingWaitStates > 1))
      Own.Drains = true;
    else
      Own.WaitStates = std::max(Own.WaitStates, Missing);
  }
  return Needed;
}

void pad(MachineInstr &MI, const Padding &Needed, InstructionSet &Isa) {
  MachineBasicBlock &MBB = *MI.getParent();
  const MachineBasicBlock::iterator Place = placeBefore(MI);
  // All fields wait for nothing, but va_vdst, va_sdst, va_vcc and sa_sdst.
  constexpr int64_t AllResults = 0x019c;
  if (Needed.Drains)
    BuildMI(MBB, Place, MI.getDebugLoc(), Isa.opcodeNamed(opcodes::WaitForAlu))
        .addImm(AllResults);
  padBefore(MBB, Place, MI.getDebugLoc(), Isa, Needed.WaitStates);
}

} // namespace

void padAroundAssembly(MachineFunction &MF, RepairContext &Context) {
  const auto Code = instructionsOf(MF);
  if (none_of(Code, std::mem_fn(&MachineInstr::isInlineAsm)))
    return;
  const Paddings Needed = findPadding(MF, Context);
  for (MachineInstr &MI : Code)
    if (Needed.contains(&MI))
      pad(MI, Needed.lookup(&MI), Context.Isa);
  if (!Needed.empty())
    emitDetail(MF.front(), "AssemblyPadded", [&](Remark &R) {
      R << "padded " << Field("Places", Needed.size())
        << " hazards around assembly";
    });
}

} // namespace coexec
