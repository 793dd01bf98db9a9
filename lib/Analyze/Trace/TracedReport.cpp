//===- TracedReport.cpp - Models a kernel as it was traced ----------------===//

#include "coexec/Analyze/Trace/TracedReport.h"
#include "coexec/Analyze/Trace/Comparison.h"
#include "coexec/Analyze/Trace/FlowCounts.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {
namespace {

using Notes = std::vector<std::string>;

bool leavesInnerMatrixLoop(const ControlFlow &Flow,
                           const ControlFlow::Block &B) {
  const ControlFlow::Loop &L = Flow.loops()[B.Loop];
  return L.Parent != ControlFlow::NoLoop && L.HasMatrixWork &&
         !all_of(B.Successors, [&](unsigned To) { return L.contains(To); });
}

void takeOdds(const MeasuredKernel &M, const ControlFlow &Flow, bool KeepsTrips,
              BranchOdds &Odds, Notes &Said) {
  const std::map<unsigned, double> Measured = measureOdds(M, Flow);
  const bool HasGiven = KeepsTrips || !Odds.empty();
  unsigned Open = 0;
  for (const ControlFlow::Block &B : Flow.blocks()) {
    const unsigned Branch = B.End - 1;
    if (B.Loop == ControlFlow::NoLoop || B.Successors.size() != 2 ||
        M.Counts[Branch].Hits == 0 || Odds.contains(Branch) ||
        (KeepsTrips && leavesInnerMatrixLoop(Flow, B)))
      continue;
    if (const auto Found = Measured.find(Branch); Found != Measured.end())
      Odds.insert(*Found);
    else if (Flow.loops()[B.Loop].Parent != ControlFlow::NoLoop ||
             all_of(B.Successors, [&](unsigned To) {
               return Flow.loops()[B.Loop].contains(To);
             }))
      ++Open;
  }
  std::string &Note =
      Said.emplace_back("branch odds and trip counts are measured");
  if (HasGiven)
    Note += ", but for those given";
  if (Open != 0)
    Note += formatv("; the hit counts leave {0} open, where the usual rules "
                    "apply",
                    counted(Open, "jump"));
}

/// For a trace that does not say how many waves shared a SIMD.
unsigned mostWavesPossible(const MeasuredKernel &M, const ControlFlow &Flow,
                           unsigned ThatFit) {
  const Gpu &G = M.Code.Model;
  // By default, rocprofv3 traces four SIMDs on CDNA and one elsewhere.
  const unsigned Simds = G.Isa == Family::Cdna ? 4 : 1;
  const TraceCounts &First = *find_if(
      M.Counts, [](const TraceCounts &Counts) { return Counts.Hits != 0; });
  double Most = std::min<uint64_t>(ThatFit, divideCeil(First.Hits, Simds));
  // Each wave's matrix work has to fit in the time that any one of them took.
  double Longest = 0, MatrixClocks = 0;
  for (const ControlFlow::Loop &L : Flow.loops()) {
    double Clocks = 0, Matrix = 0;
    for (const unsigned Index : Flow.bodyOf(L)) {
      const TraceCounts &Counts = M.Counts[Index];
      const Operation &Op = M.Code.Code[Index].Op;
      Clocks += static_cast<double>(Counts.Latency) +
                static_cast<double>(Counts.Idle);
      if (Op.Is == Kind::Matrix)
        Matrix += static_cast<double>(Counts.Hits) * Op.Busy * G.ClocksPerCycle;
    }
    if (!L.IsNest && Clocks > Longest)
      std::tie(Longest, MatrixClocks) = std::pair(Clocks, Matrix);
  }
  // The first and last waves have the SIMD to themselves for a while.
  constexpr double Allowance = 1.1;
  if (MatrixClocks != 0)
    Most = std::min(Most, Allowance * Longest / MatrixClocks);
  return std::max(1U, static_cast<unsigned>(Most));
}

/// Returns the waves per SIMD that the measured times are shared among.
unsigned takeWaves(const MeasuredKernel &M, const ControlFlow &Flow,
                   StatedLaunch &Stated, Notes &Said) {
  const Kernel &K = M.Code;
  const Launch Limits = Stated.narrow(K.Limits);
  const Residency Fit = residencyOf(K.Model, Limits, K.VectorRegisters);
  std::optional<unsigned> Traced = M.Traced->Waves;
  if (Traced > static_cast<unsigned>(K.Model.MaxWaves))
    Traced.reset();
  if (Stated.Waves) {
    Said.push_back(counted(*Stated.Waves, "wave") + " per SIMD, as given");
    if (Traced && Traced != Stated.Waves)
      Said.back() += formatv("; the measured figures are for {0}", *Traced);
  } else if (Traced) {
    Stated.Waves = Traced;
    Said.push_back(counted(*Traced, "wave") + " per SIMD, as measured");
  } else {
    Stated.Waves = mostWavesPossible(M, Flow, Fit.waves());
    Said.push_back(counted(*Stated.Waves, "wave") +
                   " per SIMD, assumed as the most that the kernel and the "
                   "hits allow; if that is wrong, pass --waves");
  }

  const auto [PerGroup, Basis] = [&]() -> std::pair<unsigned, StringRef> {
    if (Limits.GroupSize != 0)
      return {Fit.WavesPerGroup, "from the launch bound"};
    if (M.Traced->WavesPerGroup)
      return {*M.Traced->WavesPerGroup, "as measured at the barriers"};
    if (any_of(Flow.loops(), std::mem_fn(&ControlFlow::Loop::Staggered)))
      return {2, "assumed, since some waves pass an extra barrier"};
    return {1, "assumed"};
  }();
  const bool Divides = *Stated.Waves % PerGroup == 0;
  Stated.WavesPerGroup = Divides ? PerGroup : 1;
  if (*Stated.Waves > 1)
    Said.push_back(formatv("a workgroup has {0} of them, {1}",
                           *Stated.WavesPerGroup, Divides ? Basis : "assumed"));
  return Traced.value_or(*Stated.Waves);
}

} // namespace

KernelReport analyseAsTraced(const MeasuredKernel &M, StringRef TracePath,
                             ReportOptions Options) {
  const ControlFlow Flow(M.Code.Final, M.Code.IsFragment);
  Notes Said = M.Notes;
  const unsigned Waves = takeWaves(M, Flow, Options.Stated, Said);
  takeOdds(M, Flow, Options.Stated.Trips.has_value(), Options.Odds, Said);
  // A trace has rows for the kernel's own instructions.
  Kernel Own = M.Code;
  Own.Callees.clear();
  KernelReport Report = analyse(std::move(Own), Options);
  bool IsExact = true;
  for (LoopReport &Loop : concat<LoopReport>(Report.Loops, Report.Nests)) {
    measureLoop(M, Waves, Loop);
    IsExact &= !Loop.Measured || Loop.Measured->isExact();
  }
  if (!IsExact)
    Said.emplace_back("on this GPU a trace's sums overlap, so where no wave "
                      "file covers a loop, its measured figures are bounds");
  else if (M.Code.Model.Isa != Family::Cdna && M.Traced->WaveFiles != 0)
    Said.push_back("times are measured from " +
                   counted(M.Traced->WaveFiles, "wave file"));
  if (const std::optional<double> Unseen = M.Traced->HitsWithoutStalls) {
    Said.push_back("an older rocprofv3 wrote it, so stalls and idle time are "
                   "from " +
                   counted(M.Traced->WaveFiles, "wave file"));
    if (*Unseen != 0)
      Said.back() += formatv(
          ", and count as none for the {0:P1} of hits that those do not show",
          *Unseen);
  }
  Report.Measured = {TracePath.str(), std::move(Said)};
  return Report;
}

} // namespace coexec
