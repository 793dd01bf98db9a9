//===- Miscompiles.cpp - Mistakes for the proof to catch ------------------===//

#include "Miscompiles.h"
#include "coexec/Check/Walks.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include <random>

using namespace llvm;

namespace coexec::test {
namespace {

using Random = std::mt19937;

bool is(const MachineInstr &MI, StringRef Prefix) {
  return opcodeOf(MI).name().starts_with(Prefix);
}

bool isMovable(const MachineInstr &MI) {
  return !MI.isTerminator() && !MI.isBundled() && !MI.isMetaInstruction() &&
         !MI.isCall() && !is(MI, "ADJCALLSTACK");
}

bool isMove(const MachineInstr &MI) {
  return isMovable(MI) && (MI.isCopy() || is(MI, "V_MOV_B") ||
                           is(MI, "V_ACCVGPR") || is(MI, "S_MOV_B"));
}

bool isSpill(const MachineInstr &MI) {
  return isMovable(MI) && (is(MI, "SI_SPILL") || is(MI, "SI_RESTORE"));
}

bool isAccess(const MachineInstr &MI) {
  return isMovable(MI) && !isSpill(MI) &&
         (MI.mayLoadOrStore() || is(MI, "S_BARRIER"));
}

bool writesExec(const MachineInstr &MI) {
  const TargetRegisterInfo &TRI = *MI.getMF()->getSubtarget().getRegisterInfo();
  return isMovable(MI) && any_of(MI.all_defs(), [&](const MachineOperand &MO) {
           return StringRef(TRI.getName(MO.getReg())).starts_with("EXEC");
         });
}

bool counts(const MachineInstr &MI) {
  return (is(MI, "S_CMP") || is(MI, "S_ADD") || is(MI, "S_SUB")) &&
         MI.getOperand(MI.getNumExplicitOperands() - 1).isImm();
}

template <typename Range> auto pick(const Range &From, Random &Dice) {
  return From[Dice() % From.size()];
}

/// Takes another register of the same kind that the function names.
bool useWrongRegister(MachineInstr &MI, Random &Dice) {
  MachineFunction &MF = *MI.getMF();
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const auto IsFree = [&](const MachineOperand *MO) {
    return MO->isReg() && MO->getReg() && !MO->isTied() &&
           !MF.getRegInfo().isReserved(MO->getReg());
  };
  const auto Own =
      filter_to_vector(make_pointer_range(MI.explicit_operands()), IsFree);
  if (Own.empty())
    return false;
  MachineOperand &Victim = *pick(Own, Dice);
  const auto *Class = TRI.getPhysRegBaseClass(Victim.getReg());
  SmallVector<Register> Others;
  for (const MachineInstr &Other : instructionsOf(MF))
    for (const MachineOperand &MO : Other.explicit_operands())
      if (IsFree(&MO) && MO.getReg() != Victim.getReg() &&
          TRI.getPhysRegBaseClass(MO.getReg()) == Class)
        Others.push_back(MO.getReg());
  if (!Others.empty())
    Victim.setReg(pick(Others, Dice));
  return !Others.empty();
}

bool lose(MachineInstr &MI, Random &) {
  MI.eraseFromParent();
  return true;
}

bool repeat(MachineInstr &MI, Random &) {
  MI.getParent()->insert(MI, MI.getMF()->CloneMachineInstr(&MI));
  return true;
}

/// Moves \p MI past up to \p Most of its block's instructions that \p Counts.
template <bool (&Counts)(const MachineInstr &), size_t Most>
bool displace(MachineInstr &MI, Random &Dice) {
  MachineBasicBlock &MBB = *MI.getParent();
  const auto Stops =
      filter_to_vector(make_pointer_range(MBB),
                       [](const MachineInstr *I) { return Counts(*I); });
  const size_t From = find(Stops, &MI) - Stops.begin();
  const size_t Distance = 1 + Dice() % Most;
  const size_t To = Dice() % 2 == 0
                        ? From - std::min(From, Distance)
                        : std::min(From + Distance, Stops.size() - 1);
  if (To != From)
    MBB.splice(std::next(MachineBasicBlock::iterator(Stops[To]), To > From),
               &MBB, MI);
  return To != From;
}

/// As an allocator does that puts spill code on the wrong side of an edge.
bool moveToNeighbour(MachineInstr &MI, Random &Dice) {
  MachineBasicBlock &MBB = *MI.getParent();
  const bool Sinks = Dice() % 2 == 0;
  const auto Neighbours =
      Sinks ? to_vector(MBB.successors()) : to_vector(MBB.predecessors());
  if (Neighbours.empty())
    return false;
  MachineBasicBlock &To = *pick(Neighbours, Dice);
  MI.removeFromParent();
  To.insert(Sinks ? To.begin() : To.getFirstTerminator(), &MI);
  return true;
}

bool miscount(MachineInstr &MI, Random &Dice) {
  MachineOperand &Last = MI.getOperand(MI.getNumExplicitOperands() - 1);
  Last.setImm(Last.getImm() + pick(std::array{-1, 1, 2}, Dice));
  return true;
}

/// A loop then runs a trip too many or too few, or a guard no longer holds.
bool ignoreCondition(MachineInstr &Branch, Random &Dice) {
  MachineBasicBlock &MBB = *Branch.getParent();
  MachineBasicBlock *Kept = pick(to_vector(MBB.successors()), Dice);
  // LLVM's own passes can hang on a loop that has no exit.
  df_iterator_default_set<MachineBasicBlock *> Seen;
  Seen.insert(&MBB);
  if (none_of(depth_first_ext(Kept, Seen),
              std::mem_fn(&MachineBasicBlock::isReturnBlock)))
    return false;
  MBB.erase(MachineBasicBlock::iterator(Branch), MBB.end());
  MBB.getParent()->getSubtarget().getInstrInfo()->insertUnconditionalBranch(
      MBB, Kept, {});
  for (MachineBasicBlock *To : to_vector(MBB.successors()))
    if (To != Kept)
      MBB.removeSuccessor(To, /*NormalizeSuccProbs=*/true);
  return true;
}

bool isConditional(const MachineInstr &MI) { return MI.isConditionalBranch(); }

struct Mistake {
  StringRef Kind;
  bool (*Suits)(const MachineInstr &);
  bool (*Make)(MachineInstr &, Random &);
};
constexpr Mistake Mistakes[] = {{"register", isMovable, useWrongRegister},
                                {"copy", isMove, lose},
                                {"spill", isSpill, lose},
                                {"spill", isSpill, displace<isMovable, 16>},
                                {"spill", isSpill, moveToNeighbour},
                                {"spill", isSpill, useWrongRegister},
                                {"access", isAccess, displace<isAccess, 4>},
                                {"trips", counts, miscount},
                                {"trips", counts, repeat},
                                {"trips", isConditional, ignoreCondition},
                                {"mask", writesExec, lose},
                                {"mask", writesExec, displace<isMovable, 4>},
                                {"order", isMovable, displace<isMovable, 8>},
                                {"block", isMovable, moveToNeighbour},
                                {"block", isMovable, lose},
                                {"block", isMovable, repeat}};

/// LLVM's later passes must not make a second mistake out of stale flags.
void recomputeLiveness(MachineFunction &MF) {
  for (MachineInstr &MI : instructionsOf(MF)) {
    MI.clearKillInfo();
    for (MachineOperand &MO : MI.all_defs())
      MO.setIsDead(false);
  }
  // fullyRecomputeLiveIns() may never settle on such code.
  for ([[maybe_unused]] const unsigned Round : seq(MF.size()))
    if (count_if(reverse(MF), recomputeLiveIns) == 0)
      break;
}

} // namespace

bool miscompile(MachineFunction &MF, StringRef Kind, StringRef Opcode,
                unsigned Seed, raw_ostream &OS) {
  Random Dice(Seed);
  const auto OfKind = filter_to_vector(
      Mistakes, [&](const Mistake &M) { return M.Kind == Kind; });
  if (OfKind.empty())
    return false;
  const Mistake Chosen = pick(OfKind, Dice);
  SmallVector<MachineInstr *> Places;
  for (MachineInstr &MI : instructionsOf(MF))
    if (Chosen.Suits(MI) && is(MI, Opcode))
      Places.push_back(&MI);
  if (Places.empty())
    return false;
  MachineInstr &Victim = *pick(Places, Dice);
  std::string Text;
  raw_string_ostream(Text) << "miscompiled bb."
                           << Victim.getParent()->getNumber() << ": " << Victim;
  if (!Chosen.Make(Victim, Dice))
    return false;
  OS << Text;
  recomputeLiveness(MF);
  return true;
}

} // namespace coexec::test
