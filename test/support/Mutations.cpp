//===- Mutations.cpp - Illegal changes for the checker to catch -----------===//

#include "Mutations.h"
#include "coexec/Check/FoldedBranch.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include <random>

using namespace llvm;

namespace coexec::test {
namespace {

using MI = const MachineInstr &;

bool is(MI I, StringRef Prefix) {
  return opcodeOf(I).name().starts_with(Prefix);
}

bool says(MI I, StringRef Text) {
  return I.isInlineAsm() &&
         StringRef(I.getOperand(0).getSymbolName()).contains(Text);
}

bool overlap(const MachineOperand &A, const MachineOperand &B) {
  const TargetRegisterInfo &TRI =
      *A.getParent()->getMF()->getSubtarget().getRegisterInfo();
  if (!A.getReg() || !B.getReg() || !TRI.regsOverlap(A.getReg(), B.getReg()))
    return false;
  return A.getSubReg() == 0 || B.getSubReg() == 0 ||
         (TRI.getSubRegIndexLaneMask(A.getSubReg()) &
          TRI.getSubRegIndexLaneMask(B.getSubReg()))
             .any();
}

bool feeds(MI Writer, MI Reader, StringRef Register = "") {
  const TargetRegisterInfo &TRI =
      *Writer.getMF()->getSubtarget().getRegisterInfo();
  return any_of(Writer.all_defs(), [&](const MachineOperand &Def) {
    if (!Register.empty() &&
        (!Def.getReg().isPhysical() ||
         !StringRef(TRI.getName(Def.getReg())).starts_with(Register)))
      return false;
    return !Def.isDead() &&
           any_of(Reader.all_uses(), [&](const MachineOperand &Use) {
             return !Use.isUndef() && overlap(Def, Use);
           });
  });
}

bool mustAlias(MI A, MI B) {
  return A.hasOneMemOperand() && B.hasOneMemOperand() &&
         A.memoperands()[0]->getValue() &&
         A.memoperands()[0]->getValue() == B.memoperands()[0]->getValue() &&
         A.memoperands()[0]->getOffset() == B.memoperands()[0]->getOffset() &&
         A.memoperands()[0]->getAddrSpace() == 3;
}

/// A load into LDS writes far more than the one lane that LLVM describes.
bool refills(MI Copy, MI Read) {
  const auto ObjectOf = [](MI I) -> const Value * {
    for (const MachineMemOperand *M : I.memoperands())
      if (M->getAddrSpace() == 3 && M->getValue() && !M->getAAInfo().Scope)
        return getUnderlyingObject(M->getValue());
    return nullptr;
  };
  const auto ScopeOf = [](MI I) {
    return I.memoperands_empty() ? nullptr
                                 : I.memoperands().back()->getAAInfo().Scope;
  };
  return opcodeOf(Copy).name().contains("_LDS") && is(Read, "DS_READ") &&
         ((ObjectOf(Copy) && ObjectOf(Copy) == ObjectOf(Read)) ||
          (ScopeOf(Copy) && ScopeOf(Copy) == ScopeOf(Read)));
}

bool isCountedWait(MI I) {
  return opcodeOf(I).name() == "S_WAITCNT" &&
         (I.getOperand(0).getImm() & 0xf) != 0 &&
         (I.getOperand(0).getImm() & 0xf) != 0xf;
}

/// Pairs that are surely not to be swapped, whichever comes first.
struct Rule {
  StringRef Name;
  bool (*Binds)(MI, MI);
};
constexpr Rule Rules[] = {
    {"register", [](MI A, MI B) { return feeds(A, B); }},
    {"scc", [](MI A, MI B) { return feeds(A, B, "SCC"); }},
    {"vcc", [](MI A, MI B) { return feeds(A, B, "VCC"); }},
    {"m0", [](MI A, MI B) { return feeds(A, B, "M0"); }},
    {"exec", [](MI A, MI B) { return feeds(A, B, "EXEC"); }},
    {"mode", [](MI A, MI B) { return feeds(A, B, "MODE"); }},
    {"alias", [](MI A, MI B) { return A.mayStore() && mustAlias(A, B); }},
    {"refill", refills},
    {"barrier",
     [](MI A, MI B) {
       return is(A, "S_BARRIER") && is(B, "DS_") && B.mayLoadOrStore();
     }},
    {"wait",
     [](MI A, MI B) {
       return is(A, "S_WAIT") && B.mayLoad() && !B.isInlineAsm() &&
              (is(B, "DS_") || (!isLdsOnly(A) && !isConstantLoad(B)));
     }},
    {"volatile",
     [](MI A, MI B) {
       return A.mayLoad() && A.hasOrderedMemoryRef() && B.mayLoad() &&
              B.hasOrderedMemoryRef() && !A.isInlineAsm() && !B.isInlineAsm();
     }},
    {"priority", [](MI A, MI B) { return is(A, "S_SETPRIO") && is(B, "V_"); }},
    {"hint",
     [](MI A, MI B) {
       return is(A, "SCHED_BARRIER") && A.getOperand(0).getImm() == 0 &&
              is(B, "V_");
     }},
    {"terminator", [](MI A, MI) { return A.isTerminator(); }},
    {"assembly", [](MI A, MI B) { return says(A, ".if") && is(B, "V_"); }},
    {"statement",
     [](MI A, MI B) {
       return A.isInlineAsm() && A.hasUnmodeledSideEffects() &&
              B.isInlineAsm() && B.hasUnmodeledSideEffects();
     }},
    {"assembled",
     [](MI A, MI B) {
       return says(A, "ds_") && is(B, "DS_") && B.mayLoadOrStore();
     }},
    {"counted", [](MI A, MI B) {
       return is(A, "GLOBAL_LOAD") && is(B, "GLOBAL_LOAD") &&
              A.getMF()->getSubtarget().getCPU().starts_with("gfx9") &&
              any_of(*A.getParent(), isCountedWait);
     }}};

class Campaign {
public:
  Campaign(const MachineBasicBlock &MBB, const Checker &Judge, raw_ostream &OS)
      : Judge(Judge), OS(OS), Random(MBB.size()) {
    for (const MachineInstr &I : MBB.instrs())
      if (!I.isDebugInstr() && !I.isBundle())
        Code.push_back(&I);
  }

  void run(unsigned Rounds) {
    if (Code.size() < 8)
      return;
    if (Judge.check(Code, Code))
      OS << "missed identity\n";
    for (unsigned Round = 0; Round < Rounds; ++Round) {
      std::vector<const MachineInstr *> Changed = Code;
      Changed.erase(Changed.begin() + Random() % Code.size());
      judge("lost", Changed);
      Changed = Code;
      Changed.push_back(Code[Random() % Code.size()]);
      judge("doubled", Changed);
      for (const Rule &R : Rules)
        swapNearPair(R);
      if (Code.front()->getParent()->isSuccessor(Code.front()->getParent()))
        cutBadly();
    }
    passOverIterationBoundary();
  }

private:
  void judge(StringRef Name, Instructions Changed,
             IterationBoundary Boundary = {}) {
    report(OS, Name, Judge.check(Code, Changed, Boundary));
  }

  /// Rotates the loop, with the instructions that \p IsInTail in the second
  /// stage.
  std::optional<Violation>
  judgeTail(function_ref<bool(size_t)> IsInTail) const {
    std::vector<StagedInstruction> Kernel;
    for (const int Stage : {1, 0})
      for (const auto [N, I] : enumerate(Code))
        if (IsInTail(N) == (Stage == 1))
          Kernel.push_back({I, Stage});
    return Judge.checkPipeline(Code, Kernel);
  }

  /// Leaves in the tail something that the head or the branch needs, or cuts
  /// between the writer of SCC and its reader.
  void cutBadly() {
    const Instructions Body = Instructions(Code).take_until(
        [](const MachineInstr *I) { return I->isTerminator(); });
    const size_t Start = Random() % Code.size();
    for (size_t Tried = 0; Tried < Body.size(); ++Tried) {
      const size_t At = (Start + Tried) % Body.size();
      if (!feeds(*Body[At], *Code[std::min(At + 1, Code.size() - 1)]))
        continue;
      report(OS, "cut", judgeTail([&](size_t N) { return N == At; }));
      if (At + 1 < Body.size() && feeds(*Body[At], *Body[At + 1], "SCC"))
        report(OS, "carried",
               judgeTail([&](size_t N) { return N > At && N < Body.size(); }));
      return;
    }
  }

  /// Neighbours that may swap within an iteration, but not between two.
  void passOverIterationBoundary() {
    for (size_t At = 1; At < Code.size(); ++At) {
      MI A = *Code[At - 1], B = *Code[At];
      if (!is(A, "DS_") || !is(B, "DS_") || !A.mayStore() ||
          !B.mayLoadOrStore())
        continue;
      std::vector<const MachineInstr *> Changed = Code;
      std::swap(Changed[At - 1], Changed[At]);
      if (!Judge.check(Code, Changed))
        return judge("iteration", Changed, {At});
    }
  }

  /// Takes the nearest pair, so that a move seldom breaks another rule too.
  void swapNearPair(const Rule &R) {
    constexpr size_t MaxDistance = 6;
    const size_t Start = Random() % Code.size();
    for (size_t Distance = 1; Distance <= MaxDistance; ++Distance) {
      for (size_t Tried = 0; Tried < Code.size(); ++Tried) {
        const size_t First = (Start + Tried) % Code.size();
        const size_t Second = First + Distance;
        if (Second >= Code.size() || !(R.Binds(*Code[First], *Code[Second]) ||
                                       R.Binds(*Code[Second], *Code[First])))
          continue;
        std::vector<const MachineInstr *> Changed = Code;
        const auto Begin = Changed.begin() + First;
        std::rotate(Begin, Begin + (Random() % 2 == 0 ? 1 : Distance),
                    Begin + Distance + 1);
        judge(R.Name, Changed);
        return;
      }
    }
  }

  const Checker &Judge;
  raw_ostream &OS;
  std::mt19937 Random;
  std::vector<const MachineInstr *> Code;
};

/// Claims that a barrier next to a global store, with no other between them,
/// guards only LDS.
void mistagBarriers(MachineBasicBlock &MBB, raw_ostream &OS) {
  MachineFunction &MF = *MBB.getParent();
  MachineInstr *Previous = nullptr;
  for (MachineInstr &I : MBB.instrs()) {
    const bool IsBarrier = is(I, "S_BARRIER");
    if (!IsBarrier && !is(I, "GLOBAL_STORE"))
      continue;
    if (Previous && is(*Previous, "S_BARRIER") != IsBarrier) {
      report(OS, "narrowed",
             checkIsolation(MF, {{IsBarrier ? &I : Previous}, {}}));
    }
    Previous = &I;
  }
}

/// Claims that a loop's loads may pass a global store, or a barrier that guards
/// one.
void overtakeStores(const MachineBasicBlock &Loop, const Checker &Judge,
                    raw_ostream &OS) {
  const auto IsLoad = [](MI I) {
    return (is(I, "GLOBAL_LOAD") || is(I, "BUFFER_LOAD")) && !I.mayStore() &&
           !isConstantLoad(I);
  };
  const auto HoldsLoads = [](MI I) {
    return is(I, "GLOBAL_STORE") ||
           (is(I, "S_BARRIER") && !isLdsOnly(I) && !isLdsOnlyUntilLastTrip(I));
  };
  // All else stays in the first stage, and no virtual register is judged.
  std::vector<const MachineInstr *> Body;
  std::vector<StagedInstruction> Kernel;
  SmallVector<Register> Written;
  for (MI I : instructionsWithoutDebug(Loop.begin(), Loop.end())) {
    Body.push_back(&I);
    Kernel.push_back({&I, HoldsLoads(I) ? 2 : 0});
    for (const MachineOperand &MO : I.all_defs())
      Written.push_back(MO.getReg());
  }
  if (any_of(Loop, IsLoad) && any_of(Loop, HoldsLoads))
    report(OS, "overtaken", Judge.checkPipeline(Body, Kernel, Written));
}

/// Moves behind the bundle at \p At what a lane keeps if it skips the side.
void sinkOldValue(std::vector<const MachineInstr *> Code, size_t At,
                  const Checker &Judge, raw_ostream &OS) {
  const std::vector<const MachineInstr *> Before = Code;
  for (size_t Earlier = At; Earlier-- > 0;) {
    for (MI Member : membersOf(*Code[At])) {
      if (!Member.mayLoad(MachineInstr::IgnoreBundle) ||
          none_of(Code[Earlier]->all_defs(), [&](const MachineOperand &Old) {
            return overlap(Old, Member.getOperand(0));
          }))
        continue;
      std::rotate(Code.begin() + Earlier, Code.begin() + Earlier + 1,
                  Code.begin() + At + 1);
      return report(OS, "side", Judge.check(Before, Code));
    }
  }
}

} // namespace

void runFoldMutations(MachineFunction &MF, const Checker &Judge,
                      raw_ostream &OS) {
  for (MachineBasicBlock &MBB : MF) {
    std::vector<const MachineInstr *> Code;
    append_range(Code, make_pointer_range(MBB));
    for (const auto &[At, I] : enumerate(MBB)) {
      if (!isFoldedBranch(I))
        continue;
      if (Judge.check(Code, Code))
        OS << "missed identity\n";
      sinkOldValue(Code, At, Judge, OS);
    }
  }
}

void runMutations(MachineFunction &MF, const Checker &Judge, unsigned Rounds,
                  raw_ostream &OS) {
  for (MachineBasicBlock &MBB : MF) {
    Campaign(MBB, Judge, OS).run(Rounds);
    mistagBarriers(MBB, OS);
    if (MF.getRegInfo().getNumVirtRegs() != 0 && MBB.isSuccessor(&MBB))
      overtakeStores(MBB, Judge, OS);
  }
}

} // namespace coexec::test
