//===- Scoreboard.cpp - The waits that a function still lacks -------------===//

#include "coexec/Plugin/Errata/Scoreboard.h"
#include "coexec/Assembly/Statement.h"
#include "coexec/Plugin/Constraints/Aliasing.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

/// Operations with the same key leave a counter in order.
constexpr uint8_t OutOfOrder = 0;

struct Queue {
  uint8_t Kind;
  uint8_t Key;

  bool operator==(const Queue &) const = default;
  bool holdsSources() const {
    return Kind == VectorSources || Kind == indexOf(Counter::Address);
  }
  bool countsCompletions() const {
    return Kind != VectorResults && !holdsSources();
  }
};

struct Event {
  MachineInstr *MI = nullptr;
  Instruction Encoded;
  verify::Origin Known;
  SmallVector<Queue, 2> Joins;
  Limits Waits;  ///< That it is itself.
  Limits Fenced; ///< That a fence wanted just before it.
  Limits Added;
  bool Arrives = false; ///< At a barrier.
  bool Stores = false;
  bool WritesExec = false;
};

struct Outstanding {
  const Event *Op;
  Queue On;
  uint8_t Rounds = 0; ///< As Baseline counts them.
  uint8_t Younger = 0;

  auto identity() const { return std::tuple(Op, On.Kind, Rounds); }
};
using State = std::vector<Outstanding>;

bool setsSchedulingMode(const MachineInstr &MI) {
  constexpr int64_t SchedulingMode = 26;
  return is(MI, OpcodeTrait::SetsHardwareRegister) &&
         (MI.getOperand(1).getImm() & 0x7ff) == SchedulingMode;
}

/// The bit of SCHED_MODE for expert mode. A write from an SGPR may set it or
/// clear it, so it counts as both.
constexpr int64_t Expert = 2;

bool switchesOnExpertMode(const MachineInstr &MI) {
  return setsSchedulingMode(MI) && (MI.getOperand(0).isReg() ||
                                    (MI.getOperand(0).getImm() & Expert) != 0);
}

bool leavesExpertMode(const MachineInstr &MI) {
  return setsSchedulingMode(MI) && (MI.getOperand(0).isReg() ||
                                    (MI.getOperand(0).getImm() & Expert) == 0);
}

void joinCounters(const Gpu &G, Event &E) {
  const Operation &Op = E.Encoded.Op;
  const auto Join = [&](Counter C, uint8_t Key) {
    E.Joins.push_back({static_cast<uint8_t>(indexOf(C)), Key});
  };
  const bool IsFlat = E.Encoded.is(OpcodeTrait::Flat);
  if (E.Encoded.is(OpcodeTrait::CacheOperationOfLoads))
    Join(Counter::Load, 1);
  else if (E.Encoded.is(OpcodeTrait::CacheOperationOfStores))
    Join(Counter::Store, 1);
  else if (Op.Is == Kind::ScalarLoad || (IsFlat && G.FlatReturnsOutOfOrder))
    Join(Op.Counts, OutOfOrder);
  else if (E.Encoded.is(OpcodeTrait::Async))
    Join(Counter::Async, Op.has(WritesLds) ? 1 : 2);
  else if (Op.Counts != Counter::None)
    Join(Op.Counts, 1);
  if (IsFlat)
    Join(Counter::Lds, G.FlatReturnsOutOfOrder ? OutOfOrder : 1);
}

/// When a load overwrites a source of an earlier access, LLVM needs no wait,
/// since addresses are translated in order. But it then forgets the accesses
/// before that one, whose other sources a vector instruction may overwrite.
void joinTranslations(Event &E) {
  const Operation &Op = E.Encoded.Op;
  if (Op.Is == Kind::Memory && Op.Counts != Counter::Tensor &&
      !E.Encoded.Operands.empty())
    E.Joins.push_back({indexOf(Counter::Address), 1});
  if (Op.Is == Kind::ScalarLoad || Op.isBarrier() || E.MI->isBranch() ||
      E.Encoded.is(OpcodeTrait::AccessesHardwareRegister) ||
      E.Encoded.is(OpcodeTrait::SendsMessage))
    E.Waits[indexOf(Counter::Address)] = 0;
}

void joinExpertCounters(const Gpu &G, Event &E) {
  const Operation &Op = E.Encoded.Op;
  if (Op.usesVectorPort() && !Op.has(Padding)) {
    const bool OnMatrixUnit = Op.Is == Kind::Matrix &&
                              G.Matrix[Op.Detail].Hazards.ResultToFactor != 0;
    const Kind Pipeline =
        Op.Is == Kind::Matrix && !OnMatrixUnit ? Kind::Vector : Op.Is;
    const bool IsDouble =
        Op.Is == Kind::Vector && E.Encoded.is(OpcodeTrait::Double);
    E.Joins.push_back({VectorResults,
                       IsDouble ? uint8_t{1} : static_cast<uint8_t>(Pipeline)});
  } else if (Op.Is == Kind::Lds ||
             (Op.Is == Kind::Memory && Op.Counts != Counter::Tensor)) {
    E.Joins.push_back({VectorSources, E.Encoded.is(OpcodeTrait::Flat)
                                          ? uint8_t{1}
                                          : static_cast<uint8_t>(Op.Is)});
  }
}

Limits limitsOf(const WaitCounts &Waits) {
  Limits Counts;
  for (unsigned C = 0; C < NumCounters; ++C)
    if (Waits.waitsOn(static_cast<Counter>(C)))
      Counts[C] = Waits.allowed(static_cast<Counter>(C));
  return Counts;
}

Limits waitsOf(const MachineInstr &MI, const Instruction &I) {
  Limits Counts = limitsOf(I.Op.Waits);
  if (MI.isCall() || I.is(OpcodeTrait::WaitsForAll))
    Counts.fill(0);
  return Counts;
}

/// Whether an operand of each overlap, in the given directions.
bool shareRegister(const Instruction &Earlier, bool EarlierWrites,
                   const Instruction &Later, bool LaterWrites,
                   bool OnlyVector) {
  for (const Operand &A : Earlier.Operands)
    if (A.writes() == EarlierWrites && (!OnlyVector || A.Registers.isVector()))
      for (const Operand &B : Later.Operands)
        if (B.writes() == LaterWrites && A.Registers.overlaps(B.Registers))
          return true;
  return false;
}

/// The memory in which two accesses of one wave conflict and take different
/// paths, so that the later one could overtake the earlier.
std::optional<MemorySpace> findRace(const Event &Earlier, const Event &Later) {
  if (Earlier.Encoded.Op.Is == Kind::ScalarLoad &&
      Later.Encoded.Op.Is == Kind::Memory && Later.Stores &&
      !Later.Encoded.Op.has(WritesLds))
    return MemorySpace::Global;
  for (const auto &[Copy, Direct] :
       {std::pair(&Earlier, &Later), std::pair(&Later, &Earlier)})
    if (Copy->Encoded.is(OpcodeTrait::CopiesLds) &&
        (Direct->Encoded.Op.Is == Kind::Lds ||
         Direct->Encoded.is(OpcodeTrait::Flat)) &&
        (Copy->Encoded.Op.has(WritesLds) || Direct->Stores))
      return MemorySpace::Lds;
  return std::nullopt;
}

/// One for each instruction that \p MI stands for, or for an opaque statement.
SmallVector<Event, 1> eventsOf(MachineInstr &MI, Translator &Translate) {
  SmallVector<Event, 1> Events;
  const auto Add = [&](const Instruction &I, bool Arrives, bool Stores) {
    const unsigned Part = Events.size();
    Events.push_back(
        {&MI, I, originOf(MI, Part), {}, {}, {}, {}, Arrives, Stores});
  };
  const auto Read = MI.isInlineAsm() ? readStatement(MI) : nullptr;
  if (!Read || Read->isOpaque()) {
    Add(Translate.translateEncoded(MI), arrivesAtBarrier(MI),
        MI.mayStore(MachineInstr::IgnoreBundle));
    return Events;
  }
  for (const auto &[Parsed, I] :
       zip_equal(Read->Instructions, Translate.expand(MI)))
    Add(I, I.is(OpcodeTrait::SignalsBarrier), Parsed.Desc->mayStore());
  return Events;
}

/// A wait goes ahead of a whole statement, where it cannot count the \p Earlier
/// instructions of that statement.
Limits aheadOf(ArrayRef<Event> Earlier, Limits Counts) {
  for (const Event &E : Earlier)
    for (const Queue &On : E.Joins)
      if (Counts[On.Kind] != Limits::None && Counts[On.Kind] != 0)
        --Counts[On.Kind];
  return Counts;
}

class Scoreboard {
public:
  Scoreboard(MachineFunction &MF, const RepairContext &Context)
      : MF(MF), Context(Context), G(Context.Isa.gpu()),
        Exec(Context.Isa.registerNamed("EXEC")), Aliases(*Context.Aliases),
        Events(MF.getNumBlockIDs()) {
    Aliases.enableCrossIterationMode();
    const bool IsExpert =
        G.HasExpertMode && any_of(MF, [](const MachineBasicBlock &MBB) {
          return any_of(MBB, switchesOnExpertMode);
        });
    Translator Translate(Context.Isa, MF);
    for (MachineBasicBlock &MBB : MF)
      listEvents(MBB, Translate, IsExpert);
  }

  std::vector<MissingWait> run() {
    std::vector<State> AtStart(Events.size());
    BitVector Stale(Events.size(), true);
    const ReversePostOrderTraversal<MachineFunction *> Order(&MF);
    for (bool Changed = true; std::exchange(Changed, false);) {
      for (const MachineBasicBlock *MBB : Order) {
        if (!Stale[MBB->getNumber()])
          continue;
        Stale.reset(MBB->getNumber());
        State Now = AtStart[MBB->getNumber()];
        for (Event &E : Events[MBB->getNumber()])
          step(E, Now);
        for (const MachineBasicBlock *Next : MBB->successors()) {
          if (merge(AtStart[Next->getNumber()], Now)) {
            Stale.set(Next->getNumber());
            Changed = true;
          }
        }
      }
    }
    std::vector<MissingWait> Missing;
    for (MachineBasicBlock &MBB : MF) {
      const ArrayRef<Event> List = Events[MBB.getNumber()];
      size_t First = 0; // Of the same statement.
      for (const auto &[Index, E] : enumerate(List)) {
        First = List[First].MI == E.MI ? First : Index;
        if (E.Added.waitsForAnything())
          Missing.push_back(
              {&MBB, E.MI, aheadOf(List.slice(First, Index - First), E.Added)});
      }
    }
    return Missing;
  }

private:
  /// Ends with an event for the end of the block.
  void listEvents(MachineBasicBlock &MBB, Translator &Translate,
                  bool IsExpert) {
    std::vector<Event> &List = Events[MBB.getNumber()];
    Limits Fenced;
    for (MachineInstr &MI : MBB.instrs()) {
      if (const auto Mark = Context.FenceWaits.find(&MI);
          Mark != Context.FenceWaits.end())
        for (const auto [Kind, Count] : enumerate(limitsOf(Mark->second)))
          Fenced.tighten(Kind, Count);
      if (MI.isMetaInstruction() || MI.isBundle())
        continue;
      for (Event &E : eventsOf(MI, Translate)) {
        E.Waits = waitsOf(MI, E.Encoded);
        E.WritesExec =
            MI.modifiesRegister(Exec, MF.getSubtarget().getRegisterInfo());
        joinCounters(G, E);
        if (G.HasAddressCounter)
          joinTranslations(E);
        if (IsExpert)
          joinExpertCounters(G, E);
        if (E.Encoded.Op.Is != Kind::Wait)
          E.Fenced = std::exchange(Fenced, {});
        List.push_back(std::move(E));
      }
    }
    List.emplace_back().Fenced = Fenced;
  }

  static bool merge(State &Into, const State &From) {
    bool Changed = false;
    for (const Outstanding &New : From) {
      const auto Old = find_if(Into, [&](const Outstanding &O) {
        return O.identity() == New.identity();
      });
      Changed |= Old == Into.end() || New.Younger < Old->Younger;
      if (Old == Into.end())
        Into.push_back(New);
      else
        Old->Younger = std::min(Old->Younger, New.Younger);
    }
    return Changed;
  }

  unsigned capacityOf(unsigned Kind) const {
    return Kind == VectorResults           ? MaxVectorResults
           : Kind == VectorSources         ? MaxVectorSources
           : Kind == indexOf(Counter::Lds) ? G.MaxLdsCount
                                           : WaitCounts::MaxCount;
  }

  static void retire(State &Now, Limits Counts) {
    // A load that has landed was translated, like every access before it.
    if (none_of(Now, [](const Outstanding &O) {
          return O.On.Kind == indexOf(Counter::Store);
        }))
      Counts.tighten(indexOf(Counter::Address), Counts[indexOf(Counter::Load)]);
    SmallVector<const Event *, 8> Complete;
    for (const Outstanding &O : Now)
      if (O.On.countsCompletions() && O.Younger >= Counts[O.On.Kind])
        Complete.push_back(O.Op);
    // A complete access has read its sources, unless it was issued again since.
    for (const Outstanding &O : Now)
      if (O.On.countsCompletions() && O.Younger < Counts[O.On.Kind])
        erase(Complete, O.Op);
    erase_if(Now, [&](const Outstanding &O) {
      return O.Younger >= Counts[O.On.Kind] ||
             (O.On.holdsSources() && is_contained(Complete, O.Op));
    });
  }

  void step(Event &E, State &Now) {
    if (E.Waits.waitsForAnything())
      retire(Now, E.Waits);
    for (const Outstanding &O : Now) {
      // Authors use assembly to keep an access in flight over a fence.
      if (O.Younger >= E.Fenced[O.On.Kind] && !O.Op->MI->isInlineAsm())
        E.Added.tighten(O.On.Kind, E.Fenced[O.On.Kind]);
      if (E.MI && (conflicts(O, E) || stockHasFinished(O, E)))
        E.Added.tighten(O.On.Kind, O.Younger);
    }
    if (E.Added.waitsForAnything())
      retire(Now, E.Added);
    if (E.Joins.empty() && !E.Arrives)
      return;
    for (Outstanding &O : Now) {
      O.Younger +=
          O.On.Key != OutOfOrder && is_contained(E.Joins, O.On) ? 1 : 0;
      const Operation &Op = O.Op->Encoded.Op;
      const bool Writes = Op.accessesMemory() && O.Op->Stores;
      if (Writes && O.On.countsCompletions() && O.Op->Known.Id != 0 &&
          O.Rounds < verify::Baseline::MaxRounds &&
          (E.Arrives || E.Known.Id == O.Op->Known.Id))
        ++O.Rounds;
    }
    erase_if(Now, [&](const Outstanding &O) {
      return O.Younger >= capacityOf(O.On.Kind);
    });
    for (const Queue &On : E.Joins)
      Now.push_back({&E, On});
  }

  bool conflicts(const Outstanding &O, const Event &E) const {
    const Instruction &Earlier = O.Op->Encoded;
    const Instruction &Later = E.Encoded;
    // The normal mode protects only what is issued under it.
    if ((O.On.Kind == VectorSources || O.On.Kind == VectorResults) &&
        leavesExpertMode(*E.MI))
      return true;
    const bool InOrder = O.On.Key != OutOfOrder && is_contained(E.Joins, O.On);
    if (O.On.Kind == VectorSources)
      return !InOrder && shareRegister(Earlier, false, Later, true, true);
    // A replay needs EXEC too. LLVM sees to that for its own accesses.
    if (O.On.Kind == indexOf(Counter::Address) && E.WritesExec &&
        Earlier.Op.has(InAssembly))
      return true;
    if (O.On.Kind == indexOf(Counter::Address))
      return !InOrder && Earlier.Op.Counts != Counter::Async &&
             !Earlier.is(OpcodeTrait::Prefetch) &&
             shareRegister(Earlier, false, Later, true, false);
    if (O.On.Kind == VectorResults)
      return (Later.Op.Is == Kind::Lds || Later.Op.Is == Kind::Memory) &&
             (shareRegister(Earlier, true, Later, false, true) ||
              shareRegister(Earlier, true, Later, true, true) ||
              shareRegister(Earlier, false, Later, true, true));
    // LLVM's stand-ins for the asynchronous counters are not encoded, so these
    // are the registers that a load fills.
    const bool WritesInOrder = InOrder && Earlier.Op.Is == Later.Op.Is &&
                               (Later.Op.Is == Kind::Lds || !G.HasSplitWaits);
    return shareRegister(Earlier, true, Later, false, false) ||
           (!WritesInOrder && shareRegister(Earlier, true, Later, true, false));
  }

  /// Whether \p E is a sync point of \p O, and stock's code is done with it
  /// there. Baseline.h defines the terms.
  bool stockHasFinished(const Outstanding &O, const Event &E) {
    const Event &Access = *O.Op;
    if (!Context.Stock || E.Known.Id == 0 || !O.On.countsCompletions() ||
        Access.Known.Id == 0 || Access.Known.IsConstant)
      return false;
    const bool MayCrossNarrowed = Access.Encoded.Op.Is != Kind::Lds &&
                                  !Access.Known.IsOrdered && !Access.Stores &&
                                  !Access.Encoded.is(OpcodeTrait::Flat);
    const bool IsSyncPoint = E.Arrives
                                 ? !(E.Known.IsLdsOnly && MayCrossNarrowed)
                                 : E.Known.IsOrdered && E.Stores;
    const std::optional<MemorySpace> Race = findRace(Access, E);
    if ((!IsSyncPoint && !Race) ||
        Context.Stock->isInFlight(Access.Known.Id, E.Known.Id, O.Rounds))
      return false;
    return IsSyncPoint ||
           (Race && mayAliasInAnyLanes(*Access.MI, *E.MI, *Race, Aliases));
  }

  MachineFunction &MF;
  const RepairContext &Context;
  const Gpu &G;
  MCRegister Exec;
  BatchAAResults Aliases;
  std::vector<std::vector<Event>> Events; ///< By block number.
};

} // namespace

std::vector<MissingWait> findMissingWaits(MachineFunction &MF,
                                          const RepairContext &Context) {
  return Scoreboard(MF, Context).run();
}

} // namespace coexec
