//===- Winners.cpp - What a store has to export ---------------------------===//

#include "coexec/Tune/Run/Winners.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

using Warner = function_ref<void(const Twine &)>;

struct Choice {
  Winner Entry;
  std::string Source;
  std::string Violation; ///< One that the winner has.
};

/// All that the plugin can tell apart: the name, the GPU and the IR's digest,
/// which is empty for an unbound entry.
using Identity = std::tuple<std::string, std::string, std::string>;
using Choices = std::map<Identity, Choice>;

Choices winnersOf(ArrayRef<Result> Results, Warner Warn) {
  Choices All;
  for (const KernelResults &K : groupByKernel(Results)) {
    if (K.stock().failure())
      continue;
    const Result &R = *K.winner().Compile;
    Choice Own{{R.Kernel, R.Gpu, K.basis(), R.Attributes, std::nullopt},
               R.Source,
               R.violations().empty() ? "" : R.violations().front().Text};
    std::string Digest;
    if (const auto &Digests = K.baseline().IrDigests;
        R.Checks && Digests && !Digests->empty()) {
      Own.Entry.Code = Digests;
      Digest = Digests->front();
    }
    const auto [Known, IsNew] = All.try_emplace({R.Kernel, R.Gpu, Digest}, Own);
    if (!IsNew && Known->second.Entry.Attributes != R.Attributes) {
      Warn("'" + R.Source + "' is not the only source with this '" + R.Kernel +
           "' for " + R.Gpu + ", and their winners differ; keeping stock");
      Known->second.Entry.Attributes = attributesOf(Stock, 0, "");
    }
  }
  return All;
}

void warnOfRisks(const Choice &Chosen, Warner Warn) {
  const Winner &W = Chosen.Entry;
  const std::string Subject = "'" + W.Name + "' on " + W.Gpu;
  if (!W.Code)
    Warn("the results of " + Subject +
         " do not say which code was tuned, or were never fully verified, so "
         "builds will only try its winner; tune it again");
  else if (W.Attributes.contains(ExpertAttribute.str()))
    Warn("the file turns on expert scheduling mode for " + Subject +
         "; users report faults with it on some steppings");
  if (W.Code && ignoresBarriers(W.Attributes) && W.JudgedBy == Basis::Modelled)
    Warn("as was asked, the winner for " + Subject +
         " ignores sched_barrier; no GPU has compared its results");
  if (!Chosen.Violation.empty())
    Warn("the verifier rejects the winner for " + Subject + ", since " +
         Chosen.Violation);
}

} // namespace

Expected<std::vector<Winner>> chooseWinners(Store &Db, ArrayRef<RunGroup> Runs,
                                            Warner Warn) {
  Choices All;
  // By name, GPU and source: the code that was tuned last.
  std::map<std::tuple<std::string, std::string, std::string>, Identity> Newest;
  for (const RunGroup &Whole : Runs) {
    Expected<std::vector<Result>> Results = resultsOf(Db, Whole);
    if (!Results)
      return Results.takeError();
    for (const auto &[Id, Newer] : winnersOf(*Results, Warn)) {
      Newest[{Newer.Entry.Name, Newer.Entry.Gpu, Newer.Source}] = Id;
      if (Newer.Entry.JudgedBy >= All[Id].Entry.JudgedBy)
        All[Id] = Newer;
    }
  }
  std::vector<Winner> Entries;
  for (const auto &[Id, Chosen] : All) {
    const Winner &W = Chosen.Entry;
    const Identity &Now = Newest.at({W.Name, W.Gpu, Chosen.Source});
    if (W.JudgedBy > All.at(Now).Entry.JudgedBy)
      Warn("the code of '" + W.Name + "' for " + W.Gpu +
           (W.Code ? " has changed" : " may have changed") +
           " since its winner was measured, so it gets the model's; measure "
           "it again");
    // A bound entry stays, since a source may be built in several versions.
    if (W.Code || Now == Id) {
      warnOfRisks(Chosen, Warn);
      Entries.push_back(W);
    }
  }
  return Entries;
}

} // namespace coexec::tune
