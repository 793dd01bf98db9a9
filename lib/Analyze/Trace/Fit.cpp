//===- Fit.cpp - The constants that best explain a trace ------------------===//

#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Analyze/ConstantSearch.h"
#include "coexec/Analyze/Trace/Comparison.h"
#include "coexec/Model/ModelFile.h"
#include "llvm/Support/MathExtras.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// A constant that depends on a kernel's data or on the rest of the GPU.
struct TracedConstant {
  Freedom Free;
  Kind Times; ///< Without such instructions, it cannot matter.
};

/// Bank conflicts can slow the LDS, but nothing makes it much faster.
constexpr TracedConstant TracedConstants[] = {
    {{"memory_latency", 0.125, 16}, Kind::Memory},
    {{"memory_bandwidth", 0.03, 4}, Kind::Memory},
    {{"scratch_latency", 0.25, 16}, Kind::Memory},
    {{"lds_latency", 0.5, 8}, Kind::Lds},
    {{"lds_read_rate", 0.06, 2}, Kind::Lds},
    {{"lds_write_rate", 0.06, 2}, Kind::Lds},
    {{"barrier_latency", 0.5, 32}, Kind::Barrier},
    {{"scalar_load_latency", 0.25, 16}, Kind::ScalarLoad}};

/// One misplaced clock of stall shows at two instructions.
constexpr double StallWeight = 0.5;
constexpr size_t MaxLoops = 8;
/// Loops with a smaller share of the time are left out.
constexpr double LeastShare = 0.02;
/// The search ends once this many steps, times their waves, were timed.
constexpr uint64_t MaxWork = 20'000'000;

double timeIn(const LoopReport &Loop) {
  return Loop.Measured->Iterations * Loop.Measured->MostWaveClocks;
}

std::vector<const LoopReport *> chooseLoops(ArrayRef<KernelReport> Reports) {
  std::multimap<double, const LoopReport *, std::greater<>> ByTime;
  double Total = 0;
  for (const KernelReport &Report : Reports) {
    for (const LoopReport &Loop : Report.Loops) {
      if (!Loop.Measured)
        continue;
      ByTime.emplace(timeIn(Loop), &Loop);
      Total += timeIn(Loop);
    }
  }
  std::vector<const LoopReport *> Chosen;
  for (const auto &[Time, Loop] : ByTime)
    if (Chosen.empty() ||
        (Chosen.size() < MaxLoops && Time >= LeastShare * Total))
      Chosen.push_back(Loop);
  return Chosen;
}

class Search {
public:
  Search(const Gpu &Start, ArrayRef<const LoopReport *> Loops)
      : Start(Start), Loops(Loops) {
    for (const LoopReport *Loop : Loops)
      for (const Step &S : Loop->Steps)
        Present.insert(S.Op.isBarrier() ? Kind::Barrier : S.Op.Is);
  }

  FitError errorUnder(const Gpu &G) {
    FitError Sum;
    double Time = 0;
    for (const LoopReport *Loop : Loops) {
      LoopReport Timed = retime(*Loop, G);
      restateStalls(Timed);
      Work += Timed.Steps.size() * Timed.Waves.waves();
      Time += timeIn(Timed);
      Sum.Stalls += timeIn(Timed) * stallError(Timed);
      if (Timed.Measured->IsSamePath)
        Sum.Clocks += timeIn(Timed) * std::abs(clockError(Timed));
    }
    return {Sum.Clocks / Time, Sum.Stalls / Time};
  }

  Gpu run() {
    std::vector<Freedom> Freedoms;
    for (const TracedConstant &C : TracedConstants)
      if (Present.contains(C.Times))
        Freedoms.push_back(C.Free);
    const auto Cost = [&](const Gpu &G) {
      const FitError Off = errorUnder(G);
      return Off.Clocks + StallWeight * Off.Stalls;
    };
    return searchConstants(Start, Freedoms, Cost,
                           [&] { return Work > MaxWork; });
  }

private:
  const Gpu &Start;
  ArrayRef<const LoopReport *> Loops;
  std::set<Kind> Present;
  uint64_t Work = 0;
};

/// A trace shows one condition of memory, which becomes the typical one. But
/// the scheduler scores under the other two, so they move in proportion. Only
/// HBM's latency and bandwidth, which are facts of the GPU, stay unless the
/// trace had worse.
void carryToOtherConditions(const Gpu &Start, Gpu &Fitted) {
  const auto Scale = [&](StringRef Condition, StringRef Name) {
    const ModelConstant &Typical = modelConstant(Name),
                        &Other = modelConstant((Condition + Name).str());
    Other.set(Fitted, std::clamp<int>(
                          divideNearest(Other.of(Start) * Typical.of(Fitted),
                                        Typical.of(Start)),
                          Other.Least, Other.Most));
  };
  for (const StringRef Name :
       {"memory_latency", "memory_bandwidth", "scratch_latency"})
    Scale("cached_", Name);
  Scale("hbm_", "scratch_latency");
  Fitted.HbmMemory.Latency =
      std::max(Start.HbmMemory.Latency, Fitted.Memory.Latency);
  Fitted.HbmMemory.Bandwidth =
      std::min(Start.HbmMemory.Bandwidth, Fitted.Memory.Bandwidth);
}

} // namespace

bool isFitted(StringRef Constant) {
  if (!Constant.consume_front("cached_"))
    Constant.consume_front("hbm_");
  return any_of(TracedConstants, [&](const TracedConstant &C) {
    return C.Free.Name == Constant;
  });
}

Expected<ModelFit> fitModel(ArrayRef<KernelReport> Reports) {
  const std::vector<const LoopReport *> Loops = chooseLoops(Reports);
  if (Loops.empty())
    return createStringError("no loop ran in it, so there is nothing to fit");
  const Gpu &Start = Loops.front()->Owner->Model;
  Search S(Start, Loops);
  ModelFit Fit{Start, S.run(), {}, {}, {}};
  carryToOtherConditions(Start, Fit.Fitted);
  Fit.Before = S.errorUnder(Start);
  Fit.After = S.errorUnder(Fit.Fitted);
  for (const LoopReport *Loop : Loops)
    Fit.Loops.push_back({Loop, retime(*Loop, Fit.Fitted).cycles()});
  return Fit;
}

} // namespace coexec
