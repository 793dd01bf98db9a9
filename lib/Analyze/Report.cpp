//===- Report.cpp - Where a kernel's cycles go ----------------------------===//

#include "coexec/Analyze/Report.h"
#include "coexec/Analyze/Guesses.h"
#include "coexec/Judge/MoreWaves.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

constexpr double PartsOfCycle = 64;
constexpr int IterationsShown = 2;

template <typename T, typename Key>
void sortDescending(std::vector<T> &Items, Key KeyOf) {
  // Ties keep their order. stable_sort would do, but in libstdc++ 12 it draws a
  // warning from Clang.
  std::multimap<double, T, std::greater<>> Sorted;
  for (T &Item : Items)
    Sorted.emplace(std::invoke(KeyOf, Item), std::move(Item));
  Items.clear();
  for (auto &Entry : Sorted)
    Items.push_back(std::move(Entry.second));
}

/// The causes come from the gaps between matrix instructions, whose sum over a
/// few iterations differs slightly from the judge's \p Total, so they are
/// scaled to it. The running sum is rounded, so that no error builds up.
void summarise(const std::map<Blame, double> &Idle, double Total,
               LoopReport &Report) {
  const double Charged = compat::sumOf(make_second_range(Idle));
  const double Wanted = std::max(0.0, Total - Report.MatrixCycles);
  Report.IdleCycles = 0;
  Report.Causes.clear();
  double Exact = 0;
  for (const auto &[Where, Cycles] : Idle) {
    Exact += Cycles == 0 ? 0 : Cycles * Wanted / Charged;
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
  for (CauseTotal &Each : Report.Causes)
    sortDescending(Each.Losses, &Loss::Cycles);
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
void attribute(const Gpu &G, const SimulationSetup &Setup, double Total,
               LoopReport &Report, std::vector<TimedIssue> *Events = nullptr) {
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
  const int Shown = std::max<int>(1, IterationsShown / Report.WalkIterations);
  traceLoop(G, Report.Steps, Setup, [&](IssueEvent E) {
    std::optional<Blame> Stalled = Charges.onIssue(E);
    if (E.Iteration < 0)
      return;
    E.Index = Positions[E.Index];
    ++Issues[E.Index];
    Report.Stalls[E.Index] += E.Issued.Time - E.Ready;
    if (Stalled)
      Stalled = InBody(*Stalled);
    if (Events && E.Iteration < Shown)
      Events->push_back({E, Stalled});
  });
  for (const auto [Total, Count] : zip_equal(Report.Stalls, Issues))
    Total /= std::max(1U, Count);
  std::map<Blame, double> Idle;
  for (const auto &[Where, Cycles] : Charges.idleCycles())
    Idle[InBody(Where)] += Cycles / Report.WalkIterations;
  summarise(Idle, Total, Report);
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

/// \p Body must hold the instructions of \p Path.
LoopReport analysePath(const Contestant &Function, const HotPath &Path,
                       std::vector<unsigned> Body) {
  const KernelTiming &Timing = Function.timing();
  const Kernel &K = Timing.code();
  const Residency &Waves = Function.resources().Waves;
  const SimulationSetup Setup = KernelTiming::setupFor(Path, Waves);
  LoopReport Report;
  Report.Owner = &K;
  Report.Body = std::move(Body);
  Report.Waves = Setup.Waves;
  Report.LdsBytes = Function.launch().LdsBytes;
  Report.InExpertMode = Path.InExpertMode;
  Report.MatrixCycles = Path.MatrixCycles;
  Report.Bound = resourceBound(K.Model, Path.Steps, Waves.waves());
  Report.Bound.Cycles /= Path.Iterations;

  Report.Steps = Path.Steps;
  Report.WalkIterations = Path.Iterations;
  Report.Runs.resize(Report.Body.size());
  for (const unsigned Index : Path.Instructions) {
    Report.Walk.push_back(lower_bound(Report.Body, Index) -
                          Report.Body.begin());
    Report.Runs[Report.Walk.back()] += 1.0 / Path.Iterations;
  }
  attribute(Timing.modelFor(Path, {Waves}), Setup, Timing.cycles(Path, {Waves}),
            Report);
  return Report;
}

/// The typical figure is the one that the causes add up to.
void setRange(const ByCondition &Range, LoopReport &Report) {
  for (const MemoryCondition C : MemoryConditions)
    Report.Range[C] =
        Range[C] == Range.typical() ? Report.cycles() : roundToParts(Range[C]);
  // A few iterations can slightly beat a steady state's bound, by leaving more
  // work queued than they found. Only memory's bound depends on the condition.
  Report.Bound.Cycles =
      std::min(Report.Bound.Cycles, Report.Bound.Resource == "memory"
                                        ? Report.cycles()
                                        : std::ranges::min(Report.Range));
}

LoopReport analyseLoop(const Contestant &Function, const TimedLoop &Loop) {
  const KernelTiming &Timing = Function.timing();
  LoopReport Report =
      analysePath(Function, Loop, Timing.flow().bodyOf(*Loop.Of));
  setRange(Timing.range(Loop, Function.resources().Waves), Report);
  Report.Blocks = Loop.Of->Blocks.size();
  Report.IsOutermost = Loop.isOutermost();
  Report.HasKnownTrips = Loop.KnownTrips.has_value();
  Report.Caveats = describeUntimed(*Report.Owner, Report.Body);
  return Report;
}

/// Adds the losses and the runs of \p Trips iterations of \p Part.
void addTrips(const LoopReport &Part, double Trips,
              std::map<Blame, double> &Idle, MutableArrayRef<double> Runs) {
  for (const CauseTotal &Total : Part.Causes) {
    for (auto [Where, Cycles] : Total.Losses) {
      Where.Step = Part.Body[Where.Step];
      if (Where.Awaited)
        Where.Awaited = Part.Body[*Where.Awaited];
      Idle[Where] += Trips * Cycles;
    }
  }
  for (const auto [Index, Count] : zip_equal(Part.Body, Part.Runs))
    Runs[Index] += Trips * Count;
}

/// \p Loops has a report for each loop of the function's timing, and each gets
/// its share.
LoopReport analyseWhole(const Contestant &Function,
                        MutableArrayRef<LoopReport> Loops,
                        const TripCounts &Trips) {
  const KernelTiming &Timing = Function.timing();
  const Residency &Waves = Function.resources().Waves;
  std::vector<unsigned> Everything;
  append_range(Everything, seq(Timing.code().Final.size()));
  LoopReport Whole =
      analysePath(Function, Timing.entryToExit(), std::move(Everything));
  Whole.IsWholeKernel = true;
  Whole.Blocks = Timing.flow().blocks().size();
  std::map<Blame, double> Idle;
  std::vector<double> Runs(Whole.Runs.size());
  addTrips(Whole, 1, Idle, Runs);
  double Largest = Whole.Bound.Cycles;
  const std::vector<double> Added = Timing.addedTrips(Trips);
  const std::vector<double> AddedIfNone =
      Timing.addedTrips(Timing.withoutLoops(Trips));
  for (const auto [Index, Others, Loop] : enumerate(Added, Loops)) {
    size_t Root = Index;
    while (const std::optional<size_t> Nest = Timing.loops()[Root].Nest)
      Root = *Nest;
    Loops[Root].CyclesInKernel += (Others - AddedIfNone[Index]) *
                                  Timing.cycles(Timing.loops()[Index], {Waves});
    if (Others <= 0)
      continue;
    addTrips(Loop, Others, Idle, Runs);
    Whole.Bound.Cycles += Others * Loop.Bound.Cycles;
    if (Others * Loop.Bound.Cycles > Largest) {
      Largest = Others * Loop.Bound.Cycles;
      Whole.Bound.Resource = Loop.Bound.Resource;
    }
  }
  Whole.Runs = std::move(Runs);
  Whole.MatrixCycles = roundToParts(Timing.matrixCycles(Trips));
  const ByCondition Range = Timing.range(Trips, Waves);
  summarise(Idle, Range.typical(), Whole);
  setRange(Range, Whole);
  return Whole;
}

std::vector<HazardReport> findHazards(const Kernel &K, bool IsLoopBody) {
  verify::Findings Found;
  if (IsLoopBody) {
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

std::vector<std::string> describeCalls(const Kernel &K) {
  std::vector<std::string> Caveats;
  for (const auto [Index, Line] : enumerate(K.Lines))
    if (K.isUntimedCall(Index))
      Caveats.push_back(
          formatv("the callee at +{0:x} is not timed", Line.Offset));
  return Caveats;
}

/// A code object never rules out dynamic LDS. The figures are for none unless
/// some is stated, and so is this advice.
std::string adviseOnLikeliestWaves(const Contestant &Function,
                                   const ReportOptions &Options) {
  StatedLaunch Stated = Options.Stated;
  if (Stated.Waves || !Function.hasMatrixWork())
    return "";
  Stated.DynamicLds = Stated.DynamicLds.value_or(0);
  const std::string Advice =
      adviseOnWaves(Contestant(Function.code(), Stated, Options.Odds));
  return Advice.empty() || !Function.launch().MayAddLds
             ? Advice
             : Advice + ", if it has no dynamic LDS";
}

/// Each costs a few more timings of the kernel, so only the main loops get one.
void addCaveatsOnOdds(const BranchOdds &Given, KernelReport &Report) {
  constexpr size_t MostLoops = 4;
  const KernelTiming &Timing = Report.Judged->timing();
  const auto Add = [&](const HotPath &Path, LoopReport &Loop) {
    if (std::string Caveat = describeGuessedOdds(*Report.Judged, Given, Path);
        !Caveat.empty())
      Loop.Caveats.push_back(std::move(Caveat));
  };
  for (std::vector<LoopReport> *Loops : {&Report.Loops, &Report.Nests})
    for (LoopReport &Loop : MutableArrayRef(*Loops).take_front(MostLoops))
      Add(Timing.loops()[Loop.Place], Loop);
  // Without matrix work to keep, an early return would count as the short way.
  if (Report.Loops.empty() && Report.Whole && Report.Whole->MatrixCycles != 0)
    Add(Timing.entryToExit(), *Report.Whole);
}

} // namespace

double roundToParts(double Cycles) {
  return std::round(Cycles * PartsOfCycle) / PartsOfCycle;
}

std::vector<std::string> findCaveats(const Kernel &K) {
  std::vector<std::string> Caveats = K.Caveats;
  append_range(Caveats, describeUntimed(K, K.Untimed));
  for (const auto &[I, Final, Line] :
       zip_equal(K.Code, K.Final.Instructions, K.Lines)) {
    const bool Returns = StringRef(Line.Text).ends_with("s[30:31]");
    if (Final.Target == verify::FinalInstruction::NoTarget && !Returns &&
        I.is(OpcodeTrait::ComputedJump))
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

KernelReport analyse(Kernel Read, const ReportOptions &Options) {
  KernelReport Report;
  Report.Judged = std::make_shared<Contestant>(std::move(Read), Options.Stated,
                                               Options.Odds);
  const Contestant &Function = *Report.Judged;
  const Kernel &K = Function.code();
  const KernelTiming &Timing = Function.timing();
  const ControlFlow &Flow = Timing.flow();
  Report.Subject = &K;
  Report.LdsBytes = Function.launch().LdsBytes;
  Report.Waves = Function.resources().Waves;

  const TripCounts Trips = Timing.trips(Function.trips().Likeliest);
  std::vector<LoopReport> Loops;
  for (const auto &[Loop, Count] : zip_equal(Timing.loops(), Trips))
    Loops.emplace_back(analyseLoop(Function, Loop)).Trips =
        K.IsFragment ? 0 : Count;
  if (!K.IsFragment && Timing.cycles(Trips, {Report.Waves}) > 0)
    Report.Whole = analyseWhole(Function, Loops, Trips);
  const std::string MoreWaves = adviseOnLikeliestWaves(Function, Options);
  if (Report.Whole)
    Report.Whole->MoreWaves = MoreWaves;
  for (auto [Place, Timed, Loop] : enumerate(Timing.loops(), Loops)) {
    Loop.Place = Place;
    Loop.MoreWaves = MoreWaves;
    (Timed.Of->IsNest ? Report.Nests : Report.Loops).push_back(std::move(Loop));
  }
  sortDescending(Report.Loops, &LoopReport::MatrixCycles);
  sortDescending(Report.Nests, &LoopReport::MatrixCycles);
  addCaveatsOnOdds(Options.Odds, Report);
  Report.Hazards = findHazards(K, Flow.closesFragment());
  Report.Caveats = describeCalls(Timing.code());
  append_range(Report.Caveats, findCaveats(K));
  if (!MoreWaves.empty())
    Report.Caveats.push_back(MoreWaves);
  if (std::cmp_greater(Options.Stated.Waves.value_or(0), K.Model.MaxWaves) ||
      std::cmp_greater(Report.LdsBytes, K.Model.LdsBytes))
    Report.Caveats.push_back(formatv("it cannot run so: {0} has {1} bytes of "
                                     "LDS, and up to {2} waves on a SIMD",
                                     K.Model.Name, K.Model.LdsBytes,
                                     K.Model.MaxWaves));
  if (Function.trips().Likeliest > MaxTrips &&
      any_of(Timing.loops(), std::mem_fn(&HotPath::AssumesMatrixTrips)))
    Report.Caveats.push_back(formatv(
        "a nest is timed with at most {0} trips of each inner loop", MaxTrips));
  if (Flow.isTooDeep())
    Report.Caveats.push_back(
        formatv("its loops nest more than {0} deep, so only the innermost of "
                "those are timed",
                ControlFlow::MaxDepth));
  append_range(Report.Caveats, describeGuessedLaunch(Function));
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

double KernelReport::cyclesOutsideLoops() const {
  double Cycles = Whole ? Whole->cycles() : 0;
  for (const LoopReport *Loop : outermost())
    Cycles -= Loop->CyclesInKernel;
  return std::max(0.0, Cycles);
}

ArrayRef<LoopReport> KernelReport::timelines() const {
  return Loops.empty() && Whole ? ArrayRef(*Whole) : ArrayRef(Loops);
}

std::vector<TimedIssue> KernelReport::eventsOf(const LoopReport &Loop) const {
  const KernelTiming &Timing = Judged->timing();
  const HotPath &Path = *(Loop.IsWholeKernel ? &Timing.entryToExit()
                                             : &Timing.loops()[Loop.Place]);
  LoopReport Scratch = Loop;
  std::vector<TimedIssue> Events;
  attribute(Timing.modelFor(Path, {Waves}), KernelTiming::setupFor(Path, Waves),
            Loop.cycles(), Scratch, &Events);
  startAtZero(Events);
  return Events;
}

LoopReport retime(LoopReport Loop, const Gpu &G) {
  // An access's time in its pipe was worked out when it was decoded.
  for (const auto &[Position, S] : zip_equal(Loop.Walk, Loop.Steps))
    if (S.Op.isVectorAccess())
      S.Op.Busy =
          classify(G, Loop.Owner->Code[Loop.Body[Position]].Opcode)->Busy;
  const SimulationSetup Setup = steadyStateSetup(Loop.Steps, Loop.Waves);
  attribute(G, Setup,
            sustainedCycles(G, Loop.Steps, Setup) / Loop.WalkIterations, Loop);
  return Loop;
}

} // namespace coexec
