//===- Winners.cpp - What a store has to export ---------------------------===//

#include "coexec/Tune/Run/Winners.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

struct Choice {
  Winner Entry;
  std::string Source;
  std::string Violation; ///< One that the winner has.
  Result Compile;
  std::string Uncompared = {};
};

/// All that the plugin can tell apart: the name, the GPU and the IR's digest,
/// which is empty for an unbound entry.
using Identity = std::tuple<std::string, std::string, std::string>;
using Choices = std::map<Identity, Choice>;

Identity identityOf(const KernelResults &K) {
  const Result &R = K.baseline();
  return {R.Kernel, R.Gpu,
          R.IrDigests && !R.IrDigests->empty() ? R.IrDigests->front() : ""};
}

/// The compile of each candidate that was wrong on a recording. A launch file
/// is no such proof, since its tolerance may have been too tight.
using WrongBuilds = std::multimap<Identity, std::pair<Result, std::string>>;

void addWrongBuilds(ArrayRef<Result> Results, StringRef RunName,
                    WrongBuilds &All) {
  const auto IsWrong = [](const Result *Timing) {
    return Timing->Launches &&
           is_contained({JobStatus::WrongOutput, JobStatus::GuardZone},
                        Timing->Reply.Status);
  };
  for (const KernelResults &K : groupByKernel(Results))
    for (const CandidateResults &Cand : drop_begin(K.Candidates))
      if (const CandidateResults &Timed = K.firstWithSameCode(Cand);
          Timed.name() != Stock && any_of(Timed.Timings, IsWrong))
        All.insert({identityOf(K), {*Cand.Compile, RunName.str()}});
}

/// That a build is right on other data, or under the model, does not clear it.
void dropIfWrong(const Identity &Id, Choice &Chosen, const WrongBuilds &All,
                 std::vector<std::string> &Warnings) {
  const Result &Own = Chosen.Compile;
  for (const auto &[Wrong, RunName] :
       make_second_range(make_range(All.equal_range(Id)))) {
    if (Own.Print && Wrong.Print ? Own.Print != Wrong.Print
                                 : Own.Candidate != Wrong.Candidate ||
                                       Own.ToolsDigest != Wrong.ToolsDigest)
      continue;
    Warnings.push_back(Own.Candidate + " won for '" + Own.Kernel + "' on " +
                       Own.Gpu + ", but was wrong in the run '" + RunName +
                       "'; keeping stock");
    Chosen.Entry.Attributes = attributesOf(Stock, 0, "");
    Chosen.Violation = Chosen.Uncompared = "";
    return;
  }
}

/// Without the "(2)" of a source that is compiled in several ways.
std::string pathOfLabel(StringRef Label) {
  return (Label.ends_with(')') ? Label.rsplit(" (").first : Label).str();
}

/// By GPU, source and kernel: a warning of what failed when it was last tuned.
using Failures =
    std::map<std::tuple<std::string, std::string, std::string>, std::string>;

void updateFailures(ArrayRef<Result> Results, StringRef RunName,
                    Failures &All) {
  for (const KernelResults &K : groupByKernel(Results)) {
    const Result &R = K.baseline();
    All.erase({R.Gpu, R.Source, ""});
    All.erase({R.Gpu, R.Source, R.Kernel});
    // LLVM's strategies fail on many kernels, and no run ends badly for that.
    const auto Failed = find_if(K.Candidates, [](const CandidateResults &Cand) {
      return Cand.name() == Stock
                 ? Cand.failure() != nullptr
                 : isCoExec(Cand.name()) && !Cand.Compile->isOk();
    });
    if (Failed != K.Candidates.end())
      All[{R.Gpu, R.Source, R.Kernel}] =
          ("in the run '" + RunName + "', " + Failed->name() + " failed for " +
           (R.Kernel.empty() ? "" : "'" + R.Kernel + "' of ") + "'" + R.Source +
           "' on " + R.Gpu +
           (Failed->name() == Stock
                ? ", so it has an earlier run's winners, or none"
                : ", so the winner was chosen without it"))
              .str();
  }
}

Choices winnersOf(ArrayRef<Result> Results,
                  std::vector<std::string> &Warnings) {
  Choices All;
  for (const KernelResults &K : groupByKernel(Results)) {
    if (K.stock().failure())
      continue;
    const Result &R = *K.winner().Compile;
    Choice Own{{R.Kernel, R.Gpu, K.basis(), R.Attributes, std::nullopt},
               R.Source,
               R.violations().empty() ? "" : R.violations().front().Text,
               R};
    if (K.winner().name() != Stock)
      Own.Uncompared = K.winner().uncompared();
    Own.Entry.Source = pathOfLabel(R.Source);
    if (const auto &Digests = K.baseline().IrDigests;
        Digests && !Digests->empty())
      Own.Entry.Code = Digests;
    const auto [Known, IsNew] = All.try_emplace(identityOf(K), Own);
    if (!IsNew && Known->second.Entry.Attributes != R.Attributes) {
      Warnings.push_back(
          "'" + R.Source + "' is not the only source with this '" + R.Kernel +
          "' for " + R.Gpu + ", and their winners differ; keeping stock");
      Known->second.Entry.Attributes = attributesOf(Stock, 0, "");
    }
  }
  return All;
}

void warnOfRisks(const Choice &Chosen, std::vector<std::string> &Warnings) {
  const Winner &W = Chosen.Entry;
  const std::string Subject = "'" + W.Name + "' on " + W.Gpu;
  if (!W.Code)
    Warnings.push_back("the results of " + Subject +
                       " do not say which code was tuned, so "
                       "builds will only try its winner; tune it again");
  else if (W.Attributes.contains(ExpertAttribute.str()))
    Warnings.push_back("the file turns on expert scheduling mode for " +
                       Subject +
                       "; users report faults with it on some steppings");
  if (W.Code && ignoresBarriers(W.Attributes) && W.JudgedBy == Basis::Modelled)
    Warnings.push_back(
        "as was asked, the winner for " + Subject +
        " ignores sched_barrier; no GPU has compared its results");
  if (!Chosen.Uncompared.empty())
    Warnings.push_back("the winner for " + Subject +
                       " was timed, but not fully checked; " +
                       Chosen.Uncompared);
  if (!Chosen.Violation.empty())
    Warnings.push_back("the verifier rejects the winner for " + Subject +
                       ", since " + Chosen.Violation);
}

} // namespace

Expected<std::vector<Winner>>
chooseWinners(Store &Db, ArrayRef<RunGroup> Runs,
              std::vector<std::string> &Warnings) {
  Choices All;
  // By name, GPU and source: the code that was tuned last.
  std::map<std::tuple<std::string, std::string, std::string>, Identity> Newest;
  Failures Failed;
  WrongBuilds Wrong;
  for (const RunGroup &Whole : Runs) {
    Expected<std::vector<Result>> Results = resultsOf(Db, Whole);
    if (!Results)
      return Results.takeError();
    updateFailures(*Results, Whole.back().label(), Failed);
    addWrongBuilds(*Results, Whole.back().label(), Wrong);
    for (const auto &[Id, Newer] : winnersOf(*Results, Warnings)) {
      Newest[{Newer.Entry.Name, Newer.Entry.Gpu, Newer.Source}] = Id;
      if (Newer.Entry.JudgedBy >= All[Id].Entry.JudgedBy)
        All[Id] = Newer;
    }
  }
  append_range(Warnings, make_second_range(Failed));
  std::vector<Winner> Entries;
  for (auto &[Id, Chosen] : All) {
    dropIfWrong(Id, Chosen, Wrong, Warnings);
    const Winner &W = Chosen.Entry;
    const Identity &Now = Newest.at({W.Name, W.Gpu, Chosen.Source});
    if (W.JudgedBy > All.at(Now).Entry.JudgedBy)
      Warnings.push_back(
          "the code of '" + W.Name + "' for " + W.Gpu +
          (W.Code ? " has changed" : " may have changed") +
          " since its winner was measured, so it gets the model's; measure "
          "it again");
    // A bound entry stays, since a source may be built in several versions.
    if (W.Code || Now == Id) {
      warnOfRisks(Chosen, Warnings);
      Entries.push_back(W);
    }
  }
  return Entries;
}

} // namespace coexec::tune
