//===- Advice.cpp - What each cause means, and what to do about it --------===//

#include "coexec/Analyze/Advice.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec {
namespace {

/// A smaller share of a loop's cycles is within the model's error.
constexpr double Noticeable = 0.02;
constexpr size_t MostAdvice = 3;

bool runsAny(const LoopReport &Loop,
             function_ref<bool(const Operation &)> IsWanted) {
  return any_of(Loop.Steps, [&](const Step &S) { return IsWanted(S.Op); });
}

/// With one buffer, the tile is written between two barriers, and nothing can
/// read LDS meanwhile. With more, the next tile is written while one is read.
bool hasOneLdsBuffer(const LoopReport &Loop) {
  struct Phase {
    bool Reads = false;
    bool Writes = false;
  };
  std::vector<Phase> Phases(1);
  for (const Step &S : Loop.Steps) {
    const Operation &Op = S.Op;
    if (Op.Is == Kind::Barrier || Op.Is == Kind::BarrierWait)
      Phases.emplace_back();
    const bool IsLds = Op.Is == Kind::Lds;
    Phases.back().Reads |= IsLds && !Op.has(Stores);
    Phases.back().Writes |= (IsLds && Op.has(Stores)) || Op.has(WritesLds);
  }
  // The last phase goes on into the next iteration's first.
  Phases.front().Reads |= Phases.back().Reads;
  Phases.front().Writes |= Phases.back().Writes;
  Phases.pop_back();
  return Phases.size() >= 2 && !Loop.Waves.Staggered &&
         any_of(Phases, std::mem_fn(&Phase::Writes)) &&
         none_of(Phases, [](const Phase &P) { return P.Reads && P.Writes; });
}

/// Whether most of the cycles are lost at accesses of under 16 bytes a lane.
bool blamesNarrowAccesses(const LoopReport &Loop, const CauseTotal &Total) {
  const unsigned Widest = 16 * Loop.Owner->Model.WaveSize;
  double Narrow = 0;
  for (const Loss &L : Total.Losses)
    if (const Operation &Op = Loop.op(L.Where.Step);
        Op.isVectorAccess() && Op.Bytes != 0 && Op.Bytes < Widest &&
        !StringRef(Loop.line(L.Where.Step).Text).contains("_tr"))
      Narrow += L.Cycles;
  return Narrow > Total.Cycles / 2;
}

/// The branch that can skip just the block with the instructions \p First to
/// \p Last, if there is one.
std::optional<unsigned> guardOf(const verify::FinalCode &Code, unsigned First,
                                unsigned Last) {
  for (unsigned Index = Last; Index-- != 0;) {
    const verify::FinalInstruction &I = Code[Index];
    if (!I.isBranch())
      continue;
    const bool Skips = Index < First && First < Last && I.FallsThrough &&
                       I.Target != verify::FinalInstruction::NoTarget &&
                       I.Target > Last;
    return Skips ? std::optional(Index) : std::nullopt;
  }
  return std::nullopt;
}

/// Whether most of the cycles are lost because each of several branches waits
/// for its own loads, so that the next one's cannot be in flight.
bool blamesGuardedLoads(const LoopReport &Loop, const CauseTotal &Total) {
  SmallSet<unsigned, 8> Guards;
  double Guarded = 0;
  for (const Loss &L : Total.Losses) {
    if (!L.Where.Awaited)
      continue;
    if (const std::optional<unsigned> Guard =
            guardOf(Loop.Owner->Final, Loop.Body[*L.Where.Awaited],
                    Loop.Body[L.Where.Step])) {
      Guards.insert(*Guard);
      Guarded += L.Cycles;
    }
  }
  return Guards.size() > 1 && Guarded > Total.Cycles / 2;
}

StringRef firstRemedy(const LoopReport &Loop, const CauseTotal &Total) {
  if (Total.Why == Cause::MemoryWait && blamesGuardedLoads(Loop, Total))
    return "Each guarded load is waited for inside its branch. Issue them all "
           "before the first use, or clamp their addresses and drop the "
           "guards.";
  const CauseText &Text = textOf(Total.Why);
  return Loop.MatrixCycles == 0 && !Text.RemedyWithoutMatrix.empty()
             ? Text.RemedyWithoutMatrix
             : Text.Remedy;
}

/// Whether the SIMD has nothing to do meanwhile, so that another wave could
/// run.
bool isLatency(Cause Why) {
  return is_contained({Cause::MemoryWait, Cause::LdsWait, Cause::ScalarWait,
                       Cause::Barrier, Cause::Dependence, Cause::Interlock},
                      Why);
}

/// A second remedy, which only some loops are open to.
StringRef furtherRemedy(const LoopReport &Loop, const CauseTotal &Total) {
  if (Total.Why == Cause::Barrier && hasOneLdsBuffer(Loop) &&
      2 * int64_t{Loop.LdsBytes} <= Loop.Owner->Model.LdsBytes)
    return " Double-buffering LDS would drop one.";
  if (Total.Why == Cause::MemoryIssue && blamesNarrowAccesses(Loop, Total))
    return " Wider accesses would need fewer instructions.";
  if (Total.Why == Cause::Spill && Loop.Waves.waves() > 1)
    return " Fewer waves on a SIMD would leave each more registers.";
  if (Total.Why == Cause::MatrixIssue &&
      runsAny(Loop, [](const Operation &Op) { return Op.has(Scaled); }))
    return " Leave a slot free for each scale load.";
  return "";
}

double headroomOf(const LoopReport &Loop) {
  return Loop.cycles() - Loop.Bound.Cycles;
}

} // namespace

const CauseText &textOf(Cause Why) {
  static constexpr CauseText Texts[] = {
      {"memory_wait", "wait for global memory",
       "Issue global loads earlier, or prefetch one more tile."},
      {"lds_wait", "wait for LDS",
       "Put matrix work between each LDS access and its wait.",
       "Put other work between each LDS access and its wait."},
      {"scalar_wait", "wait for a scalar load",
       "Load scalars ahead of the loop, or an iteration early."},
      {"barrier", "barrier", "Keep matrix work in flight across each barrier.",
       "Do more work between two barriers."},
      {"memory_queue", "full memory queue",
       "Spread global loads over the iteration, or load less for each "
       "product.",
       "Spread global loads over the iteration, or load less."},
      {"lds_queue", "full LDS queue",
       "Spread LDS accesses between the matrix instructions.",
       "Spread LDS accesses over the iteration."},
      {"hazard_padding", "hazard padding",
       "Put independent work between a result and its first use."},
      {"dependence", "vector latency",
       "Interleave independent chains of vector work."},
      {"vector", "exposed vector work",
       "Move vector work under matrix instructions that do not need it.",
       "Do vector work while loads are in flight."},
      {"transcendental", "exposed transcendentals",
       "Spread transcendentals under the matrix instructions.",
       "Do transcendentals while loads are in flight."},
      {"packed_math", "packed math",
       "Use plain f32 operations near matrix instructions; packed ones cannot "
       "overlap.",
       "Do packed math while loads are in flight."},
      {"copy", "register copies",
       "Keep each accumulator in one place; unrolling by two removes copies of "
       "prefetched data."},
      {"spill", "spills", "Use a smaller tile, so that nothing spills."},
      {"memory_issue", "issuing LDS and memory work",
       "Issue LDS and memory accesses under matrix instructions.",
       "Issue LDS and memory accesses between other work."},
      {"scalar_issue", "issuing scalar work and waits",
       "Move address arithmetic under matrix instructions or out of the loop.",
       "Move address arithmetic out of the loop, or give each wave more work."},
      {"matrix_issue", "scale loads and changes of shape",
       "Group matrix instructions of one shape."},
      {"interlock", "wait for the pipeline to drain",
       "Issue LDS and memory instructions in groups, and not straight after "
       "the wave's vector work."},
      {"branch", "taken branches",
       "Put a matrix instruction just before the branch, or unroll the loop.",
       "Unroll the loop, or make the usual case fall through."}};
  static_assert(std::size(Texts) == static_cast<size_t>(Cause::Branch) + 1);
  return Texts[static_cast<size_t>(Why)];
}

std::vector<Advice> adviseOn(const LoopReport &Loop) {
  std::vector<Advice> All;
  double Left = headroomOf(Loop);
  StringRef MoreWaves = Loop.MoreWaves;
  for (const CauseTotal &Total : ArrayRef(Loop.Causes).take_front(MostAdvice)) {
    const double Cycles = std::min(Total.Cycles, Left);
    if (Cycles < Noticeable * Loop.cycles())
      break;
    Left -= Cycles;
    std::string Text =
        (firstRemedy(Loop, Total) + furtherRemedy(Loop, Total)).str();
    if (isLatency(Total.Why) && !MoreWaves.empty()) {
      Text.front() = toLower(Text.front());
      Text = ("Fit more waves, to hide this wait: " +
              std::exchange(MoreWaves, "") + ". Failing that, " + Text)
                 .str();
    }
    All.push_back({Total.Why, Cycles, std::move(Text),
                   &Loop.sourceNear(Total.Losses.front().Where.Step)});
  }
  return All;
}

StringRef adviceAtBound(const LoopReport &Loop) {
  if (headroomOf(Loop) >= Noticeable * Loop.cycles())
    return "";
  if (Loop.MatrixCycles == 0)
    return StringSwitch<StringRef>(Loop.Bound.Resource)
        .Cases({"vector", "trans"}, "Only less vector work can help.")
        .Cases({"lds", "memory"}, "Only moving less data can help.")
        .Default("Only fewer instructions, or more waves, can help.");
  return StringSwitch<StringRef>(Loop.Bound.Resource)
      .Case("matrix", "Only fewer or denser matrix instructions can help.")
      .Case("vector", "Only less vector work for each product can help.")
      .Case("trans", "Only fewer transcendentals for each product can help.")
      .Case("lds", "Only reading less from LDS for each product can help.")
      .Case("memory", "Only loading less for each product can help.")
      .Default("Only fewer instructions, or more waves, can help.");
}

} // namespace coexec
