//===- HazardPadding.cpp - Pads the hazards that LLVM missed --------------===//
//
// From each instruction, looks back along every path as far as a hazard
// reaches. LLVM measures only the first path that it finds to a block, and
// counts both branches at a block's end though only one may run:
//
//   loop: v_mul_f32 v0, v0, v16
//         v_mfma v[0:15], ...
//         s_cbranch_scc1 loop       the back edge has one wait state,
//         s_branch exit             and not two
//
//===----------------------------------------------------------------------===//

#include "coexec/Model/Hazards.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

struct Entry {
  MachineInstr *MI;
  Instruction Encoded;
  unsigned Padding = 0; ///< The wait states to add before it.
};

bool leavesFunction(const MachineInstr &MI) {
  return MI.isCall(MachineInstr::IgnoreBundle) ||
         (MI.isReturn(MachineInstr::IgnoreBundle) &&
          !is(MI, OpcodeTrait::EndsProgram));
}

/// Another function's first instruction may use a product in any way.
unsigned statesBeforeLeaving(const Gpu &G, const Operation &Earlier) {
  if (Earlier.Is != Kind::Matrix)
    return 0;
  const MatrixHazards &Table = G.Matrix[Earlier.Detail].Hazards;
  return std::max({Table.ResultToVector, Table.ResultToMemory,
                   Table.ResultToFactor, Table.ResultToOtherAccumulator});
}

/// How many of a block's \p Code have run on the shortest way to \p To.
size_t lengthTo(ArrayRef<Entry> Code, const MachineBasicBlock &To) {
  size_t Length = Code.size();
  for (size_t N = Code.size(); N > 0 && Code[N - 1].MI->isTerminator(); --N)
    if (const MachineInstr &MI = *Code[N - 1].MI;
        MI.isBranch() && MI.getOperand(0).isMBB() &&
        MI.getOperand(0).getMBB() == &To)
      Length = N;
  return Length;
}

unsigned findShortfall(const Gpu &G, ArrayRef<std::vector<Entry>> Blocks,
                       const MachineBasicBlock &Start, size_t Index) {
  struct Walk {
    const MachineBasicBlock *MBB;
    size_t Length;
    unsigned States;
    bool CrossedEdge;
  };
  const Instruction &Later = Blocks[Start.getNumber()][Index].Encoded;
  const bool Leaves = leavesFunction(*Blocks[Start.getNumber()][Index].MI);
  unsigned Missing = 0;
  SmallVector<Walk> Walks{{&Start, Index, 0, false}};
  SmallDenseMap<const MachineBasicBlock *, unsigned> Nearest;
  while (!Walks.empty()) {
    auto [MBB, Length, States, CrossedEdge] = Walks.pop_back_val();
    for (const Entry &E :
         reverse(ArrayRef(Blocks[MBB->getNumber()]).take_front(Length))) {
      if (States >= MaxWaitStates)
        break;
      // Within a block, LLVM pads CDNA's short vector hazards correctly, and
      // more precisely than the model's table would.
      const bool IsLeftToLlvm =
          !CrossedEdge && !G.HasVectorOnlyWaitStates && E.Encoded.Op.isValu();
      if (!IsLeftToLlvm)
        Missing = std::max(States + Missing,
                           Leaves ? statesBeforeLeaving(G, E.Encoded.Op)
                                  : requiredWaitStates(G, E.Encoded, Later)) -
                  States;
      States += providedWaitStates(G, E.Encoded.Op) + E.Padding;
    }
    unsigned &Best = Nearest.try_emplace(MBB, MaxWaitStates).first->second;
    if (States >= Best)
      continue;
    Best = States;
    for (const MachineBasicBlock *Before : MBB->predecessors())
      Walks.push_back(
          {Before, lengthTo(Blocks[Before->getNumber()], *MBB), States, true});
  }
  return Missing;
}

void padOnEveryPath(MachineFunction &MF, InstructionSet &Isa) {
  const Gpu &G = Isa.gpu();
  std::vector<std::vector<Entry>> Blocks(MF.getNumBlockIDs());
  Translator Translate(Isa, MF, Translator::Encoded);
  for (MachineInstr &MI : instructionsOf(MF))
    if (!MI.isMetaInstruction() && !MI.isBundle() && !MI.isInlineAsm())
      Blocks[MI.getParent()->getNumber()].push_back(
          {&MI, Translate.translate(MI)});
  for (MachineBasicBlock &MBB : MF) {
    for (const auto &[Index, E] : enumerate(Blocks[MBB.getNumber()])) {
      const Operation &Op = E.Encoded.Op;
      if (Op.usesVectorPort() || leavesFunction(*E.MI) ||
          (Op.Is >= Kind::Lds && G.HasHazardsIntoAccesses))
        E.Padding = findShortfall(G, Blocks, MBB, Index);
      if (E.Padding == 0)
        continue;
      emitDetail(MBB, "HazardPadded", [&](Remark &R) {
        R << "added " << Field("WaitStates", E.Padding)
          << " wait states before " << Field("Opcode", opcodeOf(*E.MI).name())
          << " for a hazard that LLVM missed";
      });
      // Ahead of the whole bundle, which only lengthens the distance.
      padBefore(MBB, getBundleStart(E.MI->getIterator()), E.MI->getDebugLoc(),
                Isa, E.Padding);
    }
  }
}

/// Whether a vector instruction may touch \p MI's result straight after it.
bool isResultUsedAtOnce(const MachineInstr &MI) {
  const TargetRegisterInfo *TRI = MI.getMF()->getSubtarget().getRegisterInfo();
  const Register Result = MI.getOperand(0).getReg();
  for (const MachineInstr *Next = MI.getNextNode(); Next;
       Next = Next->getNextNode()) {
    if (Next->isMetaInstruction() || Next->isBundle())
      continue;
    // An inline statement may be empty.
    if (Next->isInlineAsm())
      return true;
    return is(*Next, OpcodeTrait::Vector) &&
           (Next->readsRegister(Result, TRI) ||
            Next->modifiesRegister(Result, TRI));
  }
  return true;
}

/// Only a short vector instruction may issue straight after v_perm_pk16. And
/// from CDNA 3 on, a result in half of a register is not forwarded, but LLVM 22
/// and 23 do not count those of v_fma_mixlo and v_fma_mixhi as such.
void padAfterSingleInstructions(MachineFunction &MF, InstructionSet &Isa) {
  const bool ForwardsHalves =
      Isa.gpu().Isa != Family::Cdna || Isa.gpu().Name == "gfx90a";
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (is(MI, OpcodeTrait::PackedPermute) ||
          (!ForwardsHalves && is(MI, OpcodeTrait::MixesIntoHalf) &&
           isResultUsedAtOnce(MI)))
        padBefore(MBB, std::next(MachineBasicBlock::iterator(MI)),
                  MI.getDebugLoc(), Isa, 1);
}

/// gfx1250's A0 stepping needs two v_nops before a write of MODE. Nothing runs
/// before those that open a kernel.
void padModeWrites(MachineFunction &MF, InstructionSet &Isa) {
  if (Isa.gpu().Isa != Family::Gfx125)
    return;
  constexpr unsigned Needed = 2;
  for (MachineBasicBlock &MBB : MF) {
    unsigned Nops = MBB.pred_empty() && isKernel(MF) ? Needed : 0;
    for (MachineInstr &MI : MBB) {
      for (; writesMode(MI) && Nops < Needed; ++Nops)
        padBefore(MBB, MI, MI.getDebugLoc(), Isa, 1);
      if (is(MI, OpcodeTrait::VectorNop))
        ++Nops;
      else if (is(MI, OpcodeTrait::Vector) || MI.isInlineAsm() || MI.isCall() ||
               MI.isBundle())
        Nops = 0;
    }
  }
}

} // namespace

void padBefore(MachineBasicBlock &MBB, MachineBasicBlock::iterator Place,
               const DebugLoc &Line, InstructionSet &Isa, unsigned States) {
  if (!Isa.gpu().HasVectorOnlyWaitStates)
    MBB.getParent()->getSubtarget().getInstrInfo()->insertNoops(MBB, Place,
                                                                States);
  else
    for (; States != 0; --States)
      BuildMI(MBB, Place, Line, Isa.opcodeNamed(opcodes::VectorNop));
}

void padMissedHazards(MachineFunction &MF, RepairContext &Context) {
  padAfterSingleInstructions(MF, Context.Isa);
  padModeWrites(MF, Context.Isa);
  padOnEveryPath(MF, Context.Isa);
}

} // namespace coexec
