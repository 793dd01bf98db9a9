//===- Report.cpp - Where a kernel's cycles go ----------------------------===//

#include "coexec/Analyze/Report.h"
#include "coexec/Code/Calls.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

constexpr double PartsOfCycle = 64;
constexpr int IterationsShown = 2;

template <typename T, typename Key>
void sortDescending(std::vector<T> &Items, Key KeyOf) {
  // Ties keep their order.
  std::multimap<double, T, std::greater<>> Sorted;
  for (T &Item : Items)
    Sorted.emplace(std::invoke(KeyOf, Item), std::move(Item));
  Items.clear();
  for (auto &Entry : Sorted)
    Items.push_back(std::move(Entry.second));
}

double roundToParts(double Cycles) {
  return std::round(Cycles * PartsOfCycle) / PartsOfCycle;
}

/// Rounds the running sum, so that no error builds up.
void summarise(const std::map<Blame, double> &Idle, LoopReport &Report) {
  double Exact = 0;
  for (const auto &[Where, Cycles] : Idle) {
    Exact += Cycles;
    const double Rounded = roundToParts(Exact) - Report.IdleCycles;
    if (Rounded == 0)
      continue;
    if (Report.Causes.empty() || Report.Causes.back().Why != Where.Why)
      Report.Causes.push_back({Where.Why, 0, {}});
    Report.Causes.back().Cycles += Rounded;
    Report.Causes.back().Losses.push_back({Where, Rounded});
    Report.IdleCycles += Rounded;
  }
  sortDescending(Report.Causes, &CauseTotal::Cycles);
  for (CauseTotal &Total : Report.Causes)
    sortDescending(Total.Losses, &Loss::Cycles);
}

void startAtZero(std::vector<TimedIssue> &Events) {
  const Cycle Start = Events.empty() ? 0 : Events.front().Event.Ready;
  for (TimedIssue &Timed : Events) {
    IssueEvent &E = Timed.Event;
    for (Cycle *Time : {&E.Ready, &E.Issued.Time, &E.Done})
      *Time = std::max(0, *Time - Start);
  }
}

/// Fills in what the events of one simulation show.
void attribute(const Gpu &G, bool KeepEvents, LoopReport &Report) {
  const ArrayRef<unsigned> Positions = Report.Walk;
  const auto InBody = [&](Blame Where) {
    Where.Step = Positions[Where.Step];
    if (Where.Awaited)
      Where.Awaited = Positions[*Where.Awaited];
    return Where;
  };
  Attribution Charges(Report.Steps, Report.Waves.waves());
  std::vector<unsigned> Issues(Report.Body.size());
  Report.Stalls.assign(Report.Body.size(), 0);
  Report.IdleCycles = 0;
  Report.Causes.clear();
  Report.Events.clear();
  const int Shown = std::max<int>(1, IterationsShown / Report.WalkIterations);
  traceLoop(G, Report.Steps, steadyStateSetup(Report.Steps, Report.Waves),
            [&](IssueEvent E) {
              std::optional<Blame> Stalled = Charges.onIssue(E);
              if (E.Iteration < 0)
                return;
              E.Index = Positions[E.Index];
              ++Issues[E.Index];
              Report.Stalls[E.Index] += E.Issued.Time - E.Ready;
              if (Stalled)
                Stalled = InBody(*Stalled);
              if (KeepEvents && E.Iteration < Shown)
                Report.Events.push_back({E, Stalled});
            });
  for (const auto [Total, Count] : zip_equal(Report.Stalls, Issues))
    Total /= std::max(1U, Count);
  std::map<Blame, double> Idle;
  for (const auto &[Where, Cycles] : Charges.idleCycles())
    Idle[InBody(Where)] += Cycles / Report.WalkIterations;
  summarise(Idle, Report);
  startAtZero(Report.Events);
}

/// A caveat for each of the first few untimed instructions among \p Indices.
std::vector<std::string> describeUntimed(const Kernel &K,
                                         ArrayRef<unsigned> Indices) {
  constexpr size_t MostNamed = 3;
  std::vector<std::string> Caveats;
  size_t Count = 0;
  for (const unsigned Index : Indices)
    if (binary_search(K.Untimed, Index) && ++Count <= MostNamed)
      Caveats.push_back(formatv(
          "'{0}' at {1} is unknown, and counts as one scalar instruction",
          K.Lines[Index].Text, K.Lines[Index].place()));
  if (Count > MostNamed)
    Caveats.push_back(formatv("so do {0} more", Count - MostNamed));
  return Caveats;
}

bool isUntimedCall(const Kernel &K, unsigned Index) {
  return K.Code[Index].is(OpcodeTrait::Call) &&
         !(K.HoldsCallees && K.Callees.contains(Index));
}

LoopReport analyseLoop(const Kernel &K, const ControlFlow &Flow,
                       const HotPath &Path, const Residency &Waves,
                       bool KeepEvents) {
  const double Iterations = Path.Iterations;
  LoopReport Report;
  Report.Owner = &K;
  Report.Body = Flow.bodyOf(*Path.Of);
  Report.Blocks = Path.Of->Blocks.size();
  Report.Waves = Waves;
  Report.Waves.Staggered = Path.Of->Staggered;
  Report.InExpertMode = Path.InExpertMode;
  Report.MatrixCycles = matrixCycles(Path.Steps) / Iterations;
  Report.Bound = resourceBound(K.Model, Path.Steps, Waves.waves());
  Report.Bound.Cycles /= Iterations;

  Report.Steps = Path.Steps;
  Report.WalkIterations = Path.Iterations;
  Report.Runs.resize(Report.Body.size());
  for (const unsigned Index : Path.Instructions) {
    Report.Walk.push_back(lower_bound(Report.Body, Index) -
                          Report.Body.begin());
    Report.Runs[Report.Walk.back()] += 1 / Iterations;
  }
  attribute(K.Model, KeepEvents, Report);

  Report.Range = cyclesByCondition(K.Model, Path.Steps, Report.Waves,
                                   Report.cycles() * Iterations);
  for (double &Cycles : Report.Range)
    Cycles = roundToParts(Cycles / Iterations);
  // A few iterations can slightly beat a steady state's bound, by leaving more
  // work queued than they found. Only memory's bound depends on the condition.
  Report.Bound.Cycles =
      std::min(Report.Bound.Cycles, Report.Bound.Resource == "memory"
                                        ? Report.cycles()
                                        : std::ranges::min(Report.Range));
  Report.UntimedCalls = count_if(
      Report.Body, [&](unsigned Index) { return isUntimedCall(K, Index); });
  Report.Caveats = describeUntimed(K, Report.Body);
  return Report;
}

std::vector<HazardReport> findHazards(const Kernel &K,
                                      const ControlFlow &Flow) {
  verify::Findings Found;
  if (Flow.closesFragment()) {
    verify::FinalCode Loop = K.Final;
    Loop.addBranch(Loop.size() - 1, 0);
    verify::checkMatrixHazards(Loop, Found);
  } else {
    verify::checkMatrixHazards(K.Final, Found);
  }
  std::vector<HazardReport> Hazards;
  for (const verify::Finding &F : Found.take())
    if (F.Is == verify::Severity::Wrong && F.Cause)
      Hazards.push_back(
          {&K.Lines[*F.Cause], &K.Lines[F.Index], F.MissingWaitStates});
  return Hazards;
}

std::vector<std::string> describeCalls(ArrayRef<LoopReport> Loops) {
  std::vector<std::string> Caveats;
  for (const LoopReport &Loop : Loops)
    for (const unsigned Index : Loop.Body)
      if (isUntimedCall(*Loop.Owner, Index))
        Caveats.push_back(formatv("the callee at +{0:x} is not timed",
                                  Loop.Owner->Lines[Index].Offset));
  return Caveats;
}

/// Null if no loop calls a function that we can see. \p Assumed is made to
/// speak of the result.
std::shared_ptr<const Kernel> inlineCallsInLoops(const Kernel &K,
                                                 const ControlFlow &Flow,
                                                 Assumptions &Assumed) {
  std::vector<unsigned> Calls;
  for (const ControlFlow::Block &B : Flow.blocks())
    if (B.Loop != ControlFlow::NoLoop)
      for (auto Call = K.Callees.lower_bound(B.Begin);
           Call != K.Callees.lower_bound(B.End); ++Call)
        Calls.push_back(Call->first);
  if (Calls.empty())
    return nullptr;
  InlinedKernel Inlined = inlineCalls(K, Calls);
  for (const auto &[Index, Odds] : std::exchange(Assumed.Odds, {}))
    Assumed.Odds[Inlined.NewIndex[Index]] = Odds;
  return std::make_shared<Kernel>(std::move(Inlined.Code));
}

Launch launchOf(const Kernel &K, const ReportOptions &Options) {
  Launch L = K.Limits;
  L.LdsBytes =
      Options.LdsBytes.value_or(L.LdsBytes + Options.DynamicLds.value_or(0));
  L.MayAddLds &= !Options.LdsBytes && !Options.DynamicLds;
  if (const std::optional<unsigned> Size = Options.BlockSize)
    L.boundGroupSize(*Size, *Size);
  if (Options.Waves)
    L = {L.GroupSize, L.LdsBytes, L.MaxWaves};
  return L;
}

} // namespace

std::vector<std::string> findCaveats(const Kernel &K) {
  std::vector<std::string> Caveats = K.Caveats;
  append_range(Caveats, describeUntimed(K, K.Untimed));
  for (const auto &[I, Line] : zip_equal(K.Code, K.Lines)) {
    const bool Returns = StringRef(Line.Text).ends_with("s[30:31]");
    if (!Line.Target && !Returns && I.is(OpcodeTrait::ComputedJump))
      Caveats.push_back(
          formatv("the computed jump at +{0:x} is not followed", Line.Offset));
  }
  return Caveats;
}

const Listing &LoopReport::sourceNear(unsigned Step) const {
  for (size_t Ahead = 0; Ahead < Body.size(); ++Ahead)
    if (const Listing &Line = line((Step + Ahead) % Body.size());
        Line.Line != 0)
      return Line;
  return line(Step);
}

KernelReport analyse(const Kernel &K, const ReportOptions &Options) {
  KernelReport Report;
  const Launch &Limits = Report.Launched = launchOf(K, Options);
  Report.Subject = &K;
  Report.LdsBytes = Limits.LdsBytes;
  // A fragment's registers say little about its kernel's.
  if (!K.IsFragment)
    Report.Waves = residencyOf(K.Model, Limits, K.VectorRegisters);
  if (const std::optional<unsigned> Count = Options.Waves) {
    Report.Waves.WavesPerGroup =
        Options.WavesPerGroup.value_or(Report.Waves.WavesPerGroup);
    if (*Count % Report.Waves.WavesPerGroup != 0)
      Report.Waves.WavesPerGroup = 1;
    Report.Waves.Groups = *Count / Report.Waves.WavesPerGroup;
  }

  const ControlFlow OwnFlow(K.Final, K.IsFragment);
  Assumptions Assumed = Options.Assumed;
  if (Options.TimesCallees)
    Report.WithCallees = inlineCallsInLoops(K, OwnFlow, Assumed);
  const Kernel &Timed = Report.WithCallees ? *Report.WithCallees : K;
  const ControlFlow Flow =
      Report.WithCallees ? ControlFlow(Timed.Final) : OwnFlow;
  // A nest comes before the loops that it holds.
  BitVector InNest(Flow.blocks().size());
  for (const HotPath &Path : findHotPaths(K.Model, Flow, Timed.Code, Assumed)) {
    const bool IsNest = Path.Of->IsNest;
    LoopReport &Loop =
        (IsNest ? Report.Nests : Report.Loops)
            .emplace_back(analyseLoop(Timed, Flow, Path, Report.Waves,
                                      Options.KeepEvents && !IsNest));
    Loop.LdsBytes = Limits.LdsBytes;
    Loop.IsOutermost = !InNest[Path.Of->Header];
    if (IsNest)
      for (const unsigned Block : Path.Of->Blocks)
        InNest.set(Block);
  }
  sortDescending(Report.Loops, &LoopReport::MatrixCycles);
  sortDescending(Report.Nests, &LoopReport::MatrixCycles);
  Report.Hazards = findHazards(K, OwnFlow);
  Report.Caveats = describeCalls(Report.Loops);
  append_range(Report.Caveats, findCaveats(K));
  if (std::cmp_greater(Options.Waves.value_or(0), K.Model.MaxWaves) ||
      std::cmp_greater(Limits.LdsBytes, K.Model.LdsBytes))
    Report.Caveats.push_back(formatv("it cannot run so: {0} has {1} bytes of "
                                     "LDS, and up to {2} waves on a SIMD",
                                     K.Model.Name, K.Model.LdsBytes,
                                     K.Model.MaxWaves));
  if (Flow.isTooDeep())
    Report.Caveats.push_back(
        formatv("its loops nest more than {0} deep, so only the innermost of "
                "those are timed",
                ControlFlow::MaxDepth));
  return Report;
}

std::vector<const LoopReport *> KernelReport::outermost() const {
  std::vector<const LoopReport *> Found;
  for (const LoopReport &Loop : concat<const LoopReport>(Nests, Loops))
    if (Loop.IsOutermost)
      Found.push_back(&Loop);
  sortDescending(Found, &LoopReport::MatrixCycles);
  return Found;
}

ByCondition rangeAmong(const LoopReport &Loop, Residency Waves) {
  const Gpu &G = Loop.Owner->Model;
  Waves.Staggered = Loop.Waves.Staggered;
  ByCondition Range = cyclesByCondition(
      G, Loop.Steps, Waves, steadyStateCycles(G, Loop.Steps, Waves));
  for (double &Cycles : Range)
    Cycles /= Loop.WalkIterations;
  return Range;
}

LoopReport retime(LoopReport Loop, const Gpu &G) {
  // An access's time in its pipe was worked out when it was decoded.
  for (const auto &[Position, S] : zip_equal(Loop.Walk, Loop.Steps))
    if (S.Op.isVectorAccess())
      S.Op.Busy =
          classify(G, Loop.Owner->Code[Loop.Body[Position]].Opcode)->Busy;
  attribute(G, /*KeepEvents=*/false, Loop);
  return Loop;
}

} // namespace coexec
