//===- Scoreboard.cpp - The waits that a function still lacks -------------===//
//
// A forward dataflow problem. Its state lists the operations that may be
// outstanding, each with the fewest younger ones that any path has put behind
// it on its queue. An instruction that conflicts with one gets a wait for that
// many:
//
//                              outstanding
//   ds_read v[0:3]             v[0:3] with 0 behind it
//   ds_read v[4:7]             v[0:3] with 1, v[4:7] with 0
//   v_mfma ..., v[0:3]         needs lgkmcnt(1), which leaves v[4:7]
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Constraints/Aliasing.h"
#include "coexec/Plugin/Errata/Repairs.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Plugin/Lowering/WaitInstructions.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/TargetInstrInfo.h"

using namespace llvm;

namespace coexec {
namespace {

auto allCounters() {
  return enum_seq(Counter::Load, Counter::None,
                  force_iteration_on_noniterable_enum);
}

/// Operations with the same key leave a counter in order.
constexpr int OutOfOrder = 0;

struct Queue {
  Counter Kind;
  int Key;

  bool operator==(const Queue &) const = default;
  bool holdsSources() const {
    return Kind == Counter::VectorSources || Kind == Counter::Address;
  }
  bool countsCompletions() const {
    return Kind != Counter::VectorResults && !holdsSources();
  }
};

struct Event {
  MachineInstr *MI = nullptr; ///< Null for the end of a block.
  Instruction Encoded;
  verify::Origin Known;
  bool Arrives = false; ///< At a barrier.
  bool Stores = false;
  bool WritesExec = false;
  SmallVector<Queue, 2> Joins = {};
  WaitCounts Waits = {};  ///< That it is itself.
  WaitCounts Fenced = {}; ///< That a fence wanted just before it.
  WaitCounts Added = {};
};

struct Outstanding {
  const Event *Op;
  Queue On;
  uint8_t Rounds = 0; ///< As Baseline counts them.
  uint8_t Younger = 0;

  auto identity() const { return std::tuple(Op, On.Kind, Rounds); }
  bool isFinishedBy(const WaitCounts &Wait) const {
    return Wait.waitsOn(On.Kind) && Younger >= Wait.allowed(On.Kind);
  }
};
using State = std::vector<Outstanding>;

/// Whether \p MI may turn expert mode \p On, or else off. A write from an SGPR
/// may do either.
bool maySwitchExpertMode(const MachineInstr &MI, bool On) {
  constexpr int64_t SchedulingMode = 26;
  constexpr int64_t ExpertBit = 2;
  return is(MI, OpcodeTrait::SetsHardwareRegister) &&
         (MI.getOperand(1).getImm() & 0x7ff) == SchedulingMode &&
         (MI.getOperand(0).isReg() ||
          ((MI.getOperand(0).getImm() & ExpertBit) != 0) == On);
}

void joinCounters(const Gpu &G, Event &E) {
  const Operation &Op = E.Encoded.Op;
  const bool IsFlat = E.Encoded.is(OpcodeTrait::Flat);
  if (E.Encoded.is(OpcodeTrait::CacheOperationOfLoads))
    E.Joins.push_back({Counter::Load, 1});
  else if (E.Encoded.is(OpcodeTrait::CacheOperationOfStores))
    E.Joins.push_back({Counter::Store, 1});
  else if (Op.Is == Kind::ScalarLoad || (IsFlat && G.FlatReturnsOutOfOrder))
    E.Joins.push_back({Op.Counts, OutOfOrder});
  else if (E.Encoded.is(OpcodeTrait::Async))
    E.Joins.push_back({Counter::Async, Op.has(WritesLds) ? 1 : 2});
  else if (Op.Counts != Counter::None)
    E.Joins.push_back({Op.Counts, 1});
  if (IsFlat)
    E.Joins.push_back({Counter::Lds, G.FlatReturnsOutOfOrder ? OutOfOrder : 1});
}

/// When a load overwrites a source of an earlier access, LLVM needs no wait,
/// since addresses are translated in order. But it then forgets the accesses
/// before that one, whose other sources a vector instruction may overwrite.
void joinTranslations(Event &E) {
  const Operation &Op = E.Encoded.Op;
  if (Op.Is == Kind::Memory && Op.Counts != Counter::Tensor &&
      !E.Encoded.Operands.empty())
    E.Joins.push_back({Counter::Address, 1});
  if (Op.Is == Kind::ScalarLoad || Op.isBarrier() || E.MI->isBranch() ||
      E.Encoded.is(OpcodeTrait::AccessesHardwareRegister) ||
      E.Encoded.is(OpcodeTrait::SendsMessage))
    E.Waits.require(Counter::Address, 0);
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
    E.Joins.push_back(
        {Counter::VectorResults, IsDouble ? 1 : static_cast<int>(Pipeline)});
  } else if (Op.isVectorAccess() && Op.Counts != Counter::Tensor) {
    E.Joins.push_back({Counter::VectorSources, E.Encoded.is(OpcodeTrait::Flat)
                                                   ? 1
                                                   : static_cast<int>(Op.Is)});
  }
}

WaitCounts waitsOf(const MachineInstr &MI, const Instruction &I) {
  WaitCounts Counts = I.Op.Waits;
  if (MI.isCall() || I.is(OpcodeTrait::WaitsForAll))
    for (const Counter C : allCounters())
      Counts.require(C, 0);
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
SmallVector<Event, 1> eventsOf(MachineInstr &MI, Translator &Translate,
                               InstructionSet &Isa) {
  if (!MI.isInlineAsm() || readStatement(MI)->isOpaque())
    return {{&MI, Translate.translate(MI), originOf(MI), arrivesAtBarrier(MI),
             MI.mayStore(MachineInstr::IgnoreBundle)}};
  SmallVector<Event, 1> Events;
  for (const StatementPart &Part : partsOf(MI, Isa, /*IsAllocated=*/true))
    Events.push_back({&MI, Part.Timing, originOf(MI, Events.size()),
                      Part.Timing.is(OpcodeTrait::SignalsBarrier),
                      Part.Stores});
  return Events;
}

/// A wait goes ahead of a whole statement, where it cannot count the \p Earlier
/// instructions of that statement.
WaitCounts aheadOf(ArrayRef<Event> Earlier, WaitCounts Counts) {
  for (const Event &E : Earlier)
    for (const Queue &On : E.Joins)
      if (Counts.allowed(On.Kind) != 0)
        Counts.require(On.Kind, Counts.allowed(On.Kind) - 1);
  return Counts;
}

bool mayAwaitStore(const Event &E) {
  return E.Fenced.counters() != 0 || E.Arrives || E.Known.IsOrdered;
}

/// Guarded stores may all stay outstanding, which would make a long epilogue
/// take quadratic time. The youngest tells whether any is.
void forgetStores(State &Now) {
  const auto IsPlainStore = [&](const Outstanding &O) {
    const Instruction &I = O.Op->Encoded;
    return O.Op->Stores && I.Op.Is == Kind::Memory && O.Op->Joins[0] == O.On &&
           !I.is(OpcodeTrait::CopiesLds) && !I.is(OpcodeTrait::Flat) &&
           none_of(I.Operands, std::mem_fn(&Operand::writes)) &&
           none_of(Now, [&](const Outstanding &Other) {
             return Other.Op == O.Op && Other.On.holdsSources();
           });
  };
  State Kept;
  std::optional<Outstanding> Youngest;
  for (const Outstanding &O : Now)
    if (!IsPlainStore(O))
      Kept.push_back(O);
    else if (!Youngest || O.Younger < Youngest->Younger)
      Youngest = O;
  if (Youngest)
    Kept.push_back(*Youngest);
  Now = std::move(Kept);
}

class Scoreboard {
public:
  Scoreboard(MachineFunction &MF, const RepairContext &Context)
      : MF(MF), Context(Context), G(Context.Isa.gpu()),
        Exec(Context.Isa.registerNamed("EXEC")), Aliases(*Context.Aliases),
        Events(MF.getNumBlockIDs()) {
    Aliases.enableCrossIterationMode();
    const bool IsExpert =
        G.HasExpertMode &&
        any_of(instructionsOf(MF), [](const MachineInstr &MI) {
          return maySwitchExpertMode(MI, /*On=*/true);
        });
    Translator Translate(Context.Isa, MF, Translator::Encoded);
    for (MachineBasicBlock &MBB : MF)
      listEvents(MBB, Translate, IsExpert);
  }

  void findMissingWaits() {
    std::vector<State> AtStart(Events.size());
    BitVector Stale(Events.size(), true);
    const ReversePostOrderTraversal<MachineFunction *> Order(&MF);
    const BlockSet MayAwaitStores = findBlocksThatMayAwaitStores();
    for (bool Changed = true; std::exchange(Changed, false);) {
      for (const MachineBasicBlock *MBB : Order) {
        if (!Stale[MBB->getNumber()])
          continue;
        Stale.reset(MBB->getNumber());
        State Now = AtStart[MBB->getNumber()];
        if (!MayAwaitStores.contains(MBB))
          forgetStores(Now);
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
  }

  void addMissingWaits() {
    SmallVector<MachineBasicBlock *> Places;
    for (MachineBasicBlock &MBB : MF) {
      const ArrayRef<Event> List = Events[MBB.getNumber()];
      size_t First = 0; // Of the same statement.
      for (const auto &[Index, E] : enumerate(List)) {
        First = List[First].MI == E.MI ? First : Index;
        if (E.Added.counters() == 0)
          continue;
        Places.push_back(&MBB);
        const WaitCounts Counts =
            aheadOf(List.slice(First, Index - First), E.Added);
        for (const Counter C : allCounters())
          if (Counts.waitsOn(C))
            waitBefore(MBB, E.MI ? placeBefore(*E.MI) : MBB.end(), Context.Isa,
                       C, Counts.allowed(C));
      }
    }
    if (!Places.empty())
      emitDetail(*Places.front(), "WaitsAdded", [&](Remark &R) {
        R << "added or tightened waits in " << Field("Places", Places.size())
          << " places, which LLVM missed or stock's code has";
      });
  }

private:
  using BlockSet = df_iterator_default_set<const MachineBasicBlock *>;

  BlockSet findBlocksThatMayAwaitStores() const {
    BlockSet Found; // Each walk adds the blocks that it visits.
    for (const MachineBasicBlock &MBB : MF)
      if (any_of(Events[MBB.getNumber()], mayAwaitStore))
        for_each(inverse_depth_first_ext(&MBB, Found), [](const auto *) {});
    return Found;
  }

  /// Ends with an event for the end of the block.
  void listEvents(MachineBasicBlock &MBB, Translator &Translate,
                  bool IsExpert) {
    std::vector<Event> &List = Events[MBB.getNumber()];
    WaitCounts Fenced;
    for (MachineInstr &MI : MBB.instrs()) {
      const WaitCounts Marked = Context.FenceWaits.lookup(&MI);
      for (const Counter C : allCounters())
        if (Marked.waitsOn(C))
          Fenced.require(C, Marked.allowed(C));
      if (MI.isMetaInstruction() || MI.isBundle())
        continue;
      for (Event &E : eventsOf(MI, Translate, Context.Isa)) {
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

  unsigned capacityOf(Counter Kind) const {
    return Kind == Counter::VectorResults   ? MaxVectorResults
           : Kind == Counter::VectorSources ? MaxVectorSources
           : Kind == Counter::Lds           ? G.MaxLdsCount
                                            : WaitCounts::MaxCount;
  }

  static void retire(State &Now, WaitCounts Counts) {
    // A load that has landed was translated, like every access before it.
    if (Counts.waitsOn(Counter::Load) && none_of(Now, [](const Outstanding &O) {
          return O.On.Kind == Counter::Store;
        }))
      Counts.require(Counter::Address, Counts.allowed(Counter::Load));
    SmallVector<const Event *, 8> Complete;
    for (const Outstanding &O : Now)
      if (O.On.countsCompletions() && O.isFinishedBy(Counts))
        Complete.push_back(O.Op);
    // A complete access has read its sources, unless it was issued again since.
    for (const Outstanding &O : Now)
      if (O.On.countsCompletions() && !O.isFinishedBy(Counts))
        erase(Complete, O.Op);
    erase_if(Now, [&](const Outstanding &O) {
      return O.isFinishedBy(Counts) ||
             (O.On.holdsSources() && is_contained(Complete, O.Op));
    });
  }

  void step(Event &E, State &Now) {
    if (E.Waits.counters() != 0)
      retire(Now, E.Waits);
    for (const Outstanding &O : Now) {
      // Authors use assembly to keep an access in flight over a fence.
      if (O.isFinishedBy(E.Fenced) && !O.Op->MI->isInlineAsm())
        E.Added.require(O.On.Kind, E.Fenced.allowed(O.On.Kind));
      if (E.MI && (conflicts(O, E) || stockHasFinished(O, E)))
        E.Added.require(O.On.Kind, O.Younger);
    }
    if (E.Added.counters() != 0)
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
    // A full counter should hold the next operation back. But LLVM lets no
    // register depend on that, so neither do we.
    for (Outstanding &O : Now)
      if (O.Younger == capacityOf(O.On.Kind) && O.On.countsCompletions() &&
          any_of(O.Op->Encoded.Operands, std::mem_fn(&Operand::writes)))
        --O.Younger;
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
    if ((O.On.Kind == Counter::VectorSources ||
         O.On.Kind == Counter::VectorResults) &&
        maySwitchExpertMode(*E.MI, /*On=*/false))
      return true;
    const bool InOrder = O.On.Key != OutOfOrder && is_contained(E.Joins, O.On);
    if (O.On.Kind == Counter::VectorSources)
      return !InOrder && shareRegister(Earlier, false, Later, true, true);
    // A replay needs EXEC too. LLVM sees to that for its own accesses.
    if (O.On.Kind == Counter::Address && E.WritesExec &&
        Earlier.Op.has(InAssembly))
      return true;
    if (O.On.Kind == Counter::Address)
      return !InOrder && Earlier.Op.Counts != Counter::Async &&
             !Earlier.is(OpcodeTrait::Prefetch) &&
             shareRegister(Earlier, false, Later, true, false);
    if (O.On.Kind == Counter::VectorResults)
      return Later.Op.isVectorAccess() &&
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

void markFenceWaits(MachineFunction &MF, RepairContext &Context) {
  const MCInstrDesc &Marker =
      MF.getSubtarget().getInstrInfo()->get(TargetOpcode::KILL);
  Translator Translate(Context.Isa, MF);
  for (MachineBasicBlock &MBB : MF)
    for (MachineInstr &MI : MBB)
      if (is(MI, OpcodeTrait::SoftWait))
        Context.FenceWaits[Context.Markers.emplace_back(
            BuildMI(MBB, MI, MI.getDebugLoc(), Marker))] =
            Translate.translate(MI).Op.Waits;
}

void repairWaits(MachineFunction &MF, RepairContext &Context) {
  Scoreboard Board(MF, Context);
  Board.findMissingWaits();
  Board.addMissingWaits();
  removeMarkers(MF, Context);
}

} // namespace coexec
