//===- Report.cpp - Where a kernel's cycles go ----------------------------===//

#include "coexec/Analyze/Report.h"
#include "coexec/Object/ControlFlow.h"
#include "coexec/Verify/Verifier.h"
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

/// Rounds the running sum, so that no error builds up.
void summarise(const std::map<Blame, double> &Idle, LoopReport &Report) {
  double Exact = 0;
  for (const auto &[Where, Cycles] : Idle) {
    Exact += Cycles;
    const double Rounded =
        std::round(Exact * PartsOfCycle) / PartsOfCycle - Report.IdleCycles;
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

LoopReport analyseLoop(const Kernel &K, const InnerLoop &Loop, Residency Waves,
                       bool KeepEvents) {
  Waves.Staggered = Loop.Staggered;
  std::vector<Instruction> Code;
  Code.reserve(Loop.Body.size());
  for (const unsigned Index : Loop.Body)
    Code.push_back(K.Code[Index]);
  const StepList Steps = toSteps(K.Model, Code, /*IsLoop=*/true);
  LoopReport Report{&K,
                    Loop.Body,
                    Loop.Blocks,
                    Waves,
                    matrixCycles(Steps),
                    0,
                    resourceBound(K.Model, Steps, Waves.waves()),
                    {},
                    {}};

  const SmallVector<Arbiter, 2> Arbiters =
      Waves.waves() == 1 ? SmallVector<Arbiter, 2>{Arbiter::LongestWaiting}
                         : SmallVector<Arbiter, 2>{Arbiter::LongestWaiting,
                                                   Arbiter::OldestFirst};
  std::map<Blame, double> Idle;
  for (const Arbiter Picks : Arbiters) {
    Attribution Charges(Steps, Waves.waves());
    const bool Records = KeepEvents && Picks == Arbiter::LongestWaiting;
    traceLoop(K.Model, Steps, steadyStateSetup(Steps, Waves, Picks),
              [&](const IssueEvent &E) {
                const std::optional<Blame> Stalled = Charges.onIssue(E);
                if (Records && E.Iteration >= 0 &&
                    E.Iteration < IterationsShown)
                  Report.Events.push_back({E, Stalled});
              });
    for (const auto &[Where, Cycles] : Charges.idleCycles())
      Idle[Where] += Cycles / static_cast<double>(Arbiters.size());
  }
  summarise(Idle, Report);
  startAtZero(Report.Events);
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

std::vector<std::string> findCaveats(const Kernel &K,
                                     ArrayRef<LoopReport> Loops) {
  std::vector<std::string> Caveats;
  for (const LoopReport &Loop : Loops)
    for (const unsigned Index : Loop.Body)
      if (const StringRef Opcode = K.Code[Index].Opcode;
          hasTrait(Opcode, OpcodeTrait::Call))
        Caveats.push_back(formatv("the callee at +{0:x} is not timed",
                                  K.Lines[Index].Offset));
  append_range(Caveats, findUnfollowedJumps(K));
  return Caveats;
}

} // namespace

std::vector<std::string> findUnfollowedJumps(const Kernel &K) {
  std::vector<std::string> Caveats;
  for (const auto &[I, Line] : zip_equal(K.Code, K.Lines)) {
    const bool Returns = StringRef(Line.Text).ends_with("s[30:31]");
    if (!Line.Target && !Returns && I.is(OpcodeTrait::ComputedJump))
      Caveats.push_back(
          formatv("the computed jump at +{0:x} is not followed", Line.Offset));
  }
  return Caveats;
}

ArrayRef<CauseTotal> LoopReport::worstCauses() const {
  constexpr double Noticeable = 0.02;
  return ArrayRef(Causes).take_front(3).take_while(
      [&](const CauseTotal &Total) {
        return Total.Cycles >= Noticeable * cycles();
      });
}

KernelReport analyse(const Kernel &K, const ReportOptions &Options) {
  Launch Limits = K.Limits;
  Limits.LdsBytes = Options.LdsBytes.value_or(Limits.LdsBytes);
  KernelReport Report;
  Report.Subject = &K;
  Report.LdsBytes = Limits.LdsBytes;
  // A fragment's registers say little about its kernel's.
  if (!K.IsFragment)
    Report.Waves = residencyOf(K.Model, Limits, K.VectorRegisters);
  if (const std::optional<unsigned> Count = Options.Waves) {
    if (*Count % Report.Waves.WavesPerGroup != 0)
      Report.Waves.WavesPerGroup = 1;
    Report.Waves.Groups = *Count / Report.Waves.WavesPerGroup;
  }

  const ControlFlow Flow(K);
  for (const InnerLoop &Loop : Flow.innerLoops())
    Report.Loops.push_back(
        analyseLoop(K, Loop, Report.Waves, Options.KeepEvents));
  sortDescending(Report.Loops, &LoopReport::MatrixCycles);
  Report.Hazards = findHazards(K, Flow);
  Report.Caveats = findCaveats(K, Report.Loops);
  return Report;
}

} // namespace coexec
