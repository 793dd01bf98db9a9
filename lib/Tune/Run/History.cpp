//===- History.cpp - Compares one run with another ------------------------===//

#include "coexec/Tune/Run/History.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

void addTrack(const KernelResults &K, const CandidateResults &Cand,
              StringRef Track, Costs &All) {
  const Result &Baseline = K.baseline();
  Series Id{Baseline.Gpu, Baseline.Source, Baseline.Kernel, "",
            "",           Track.str()};
  const std::optional<ModelFigures> &Model = Cand.Compile->Model;
  if (!Cand.Compile->isOk()) {
    All[Id] = std::nullopt;
  } else if (Model && Model->efficiency() > 0) {
    const double Cycles = 100 / Model->efficiency();
    All[Id] = Estimate{Cycles, Cycles, Cycles};
  }
  for (const Result *R : K.firstWithSameCode(Cand).Timings) {
    Id.Size = R->Size;
    Id.Conditions = R->Device + ", " + R->Method;
    const JobReply &Times = R->Reply;
    All[Id] = R->isOk()
                  ? Cost(medianOf(Times.Candidate.empty() ? Times.Baseline
                                                          : Times.Candidate))
                  : std::nullopt;
  }
}

CostChange changeOf(const Cost &Old, const Cost &New, double Threshold) {
  if (!Old || !New)
    return New   ? CostChange::Improved
           : Old ? CostChange::Broken
                 : CostChange::Same;
  if (New->Low > Old->High * (1 + Threshold))
    return CostChange::Regressed;
  return New->High * (1 + Threshold) < Old->Low ? CostChange::Improved
                                                : CostChange::Same;
}

/// By GPU and kernel.
using Sources = std::map<std::pair<StringRef, StringRef>, std::set<StringRef>>;

/// Those of \p Own that \p Other lacks.
Sources unmatchedSources(const Costs &Own, const Costs &Other) {
  Sources Found;
  for (const Series &Id : make_first_range(Own))
    Found[{Id.Gpu, Id.Kernel}].insert(Id.Source);
  for (const Series &Id : make_first_range(Other))
    Found[{Id.Gpu, Id.Kernel}].erase(Id.Source);
  return Found;
}

/// The one of \p Paths that has most of its last components in common with
/// \p Path. Empty if there is a tie, or none has its file name.
StringRef mostAlike(StringRef Path, const std::set<StringRef> &Paths) {
  StringRef Best;
  ptrdiff_t Most = 0;
  for (const StringRef Other : Paths) {
    using namespace sys::path;
    const ptrdiff_t Common =
        std::distance(rbegin(Path), std::mismatch(rbegin(Path), rend(Path),
                                                  rbegin(Other), rend(Other))
                                        .first);
    if (Common >= Most)
      Best = Common > Most ? Other : "";
    Most = std::max(Most, Common);
  }
  return Best;
}

} // namespace

Costs withSourcesOf(const Costs &New, const Costs &Old) {
  Sources OnlyOld = unmatchedSources(Old, New);
  Sources OnlyNew = unmatchedSources(New, Old);
  Costs Renamed;
  for (const auto &[Id, Value] : Old) {
    const std::set<StringRef> &Was = OnlyOld[{Id.Gpu, Id.Kernel}];
    const StringRef Now = mostAlike(Id.Source, OnlyNew[{Id.Gpu, Id.Kernel}]);
    Series Own = Id;
    if (!Now.empty() && mostAlike(Now, Was) == Id.Source)
      Own.Source = Now;
    Renamed[Own] = Value;
  }
  return Renamed;
}

Expected<std::vector<RunGroup>> readRuns(Store &Db) {
  Expected<std::vector<Run>> Parts = Db.runs();
  if (!Parts)
    return Parts.takeError();
  std::map<std::string, RunGroup> ByLabel;
  for (Run &Part : *Parts)
    ByLabel[Part.label()].push_back(std::move(Part));
  std::vector<RunGroup> All;
  for (RunGroup &Group : make_second_range(ByLabel))
    All.push_back(std::move(Group));
  sort(All, [](const RunGroup &A, const RunGroup &B) {
    return std::pair(A.back().Date, A.back().label()) <
           std::pair(B.back().Date, B.back().label());
  });
  return All;
}

Expected<std::vector<Result>> resultsOf(Store &Db, const RunGroup &R) {
  // A later run's results for a kernel replace an earlier run's. A source that
  // did not compile has an empty kernel name, which matches every kernel.
  std::map<std::pair<std::string, std::string>, std::vector<Result>> BySource;
  for (const Run &Part : R) {
    Expected<std::vector<Result>> Own = Db.resultsOf(Part);
    if (!Own)
      return Own.takeError();
    for (const Result &New : *Own)
      erase_if(BySource[{New.Gpu, New.Source}], [&](const Result &Old) {
        return Old.Kernel == New.Kernel || Old.Kernel.empty() ||
               New.Kernel.empty();
      });
    for (Result &New : *Own)
      BySource[{New.Gpu, New.Source}].push_back(std::move(New));
  }
  std::vector<Result> All;
  for (std::vector<Result> &Own : make_second_range(BySource))
    std::move(Own.begin(), Own.end(), std::back_inserter(All));
  return All;
}

Expected<const RunGroup *> pickRun(ArrayRef<RunGroup> All, StringRef Name) {
  auto [Base, Suffix] = Name.rsplit('~');
  unsigned Skipped = 0;
  if (Suffix.getAsInteger(10, Skipped))
    Base = Name;
  for (const RunGroup &Group : reverse(All)) {
    const Run &R = Group.back();
    if ((Base == "last" || Base == R.label() || Base == R.Name ||
         Base == R.ToolchainName) &&
        Skipped-- == 0)
      return &Group;
  }
  return createStringError("the store has no run '" + Name +
                           "'; see `coexec-tune runs`");
}

Costs costsOf(ArrayRef<Result> Results) {
  Costs All;
  for (const KernelResults &K : groupByKernel(Results)) {
    for (const CandidateResults &Cand : K.Candidates)
      if (Cand.name() == Stock || Cand.name() == PlainCoExec)
        addTrack(K, Cand, Cand.name(), All);
    addTrack(K, K.winner(), "best", All);
  }
  return All;
}

std::vector<Difference> compareCosts(const Costs &Old, const Costs &New,
                                     double Threshold) {
  std::vector<Difference> All;
  for (const auto &[Id, Was] : Old) {
    auto Now = New.find(Id);
    // A missing series is broken if its compile now fails. That failure is
    // filed without a size, and also without a kernel if stock failed.
    for (const auto &[Kernel, Track] :
         {std::pair{Id.Kernel, Id.Track}, {"", Stock.str()}}) {
      const auto Compile = New.find({Id.Gpu, Id.Source, Kernel, "", "", Track});
      if (Now == New.end() && Compile != New.end() && !Compile->second)
        Now = Compile;
    }
    if (Now == New.end())
      All.push_back({Id, Was, std::nullopt, CostChange::Missing});
    else
      All.push_back(
          {Id, Was, Now->second, changeOf(Was, Now->second, Threshold)});
  }
  for (const auto &[Id, Now] : New)
    if (!Old.contains(Id))
      All.push_back({Id, std::nullopt, Now, CostChange::Added});
  sort(All, [](auto &A, auto &B) { return A.Of < B.Of; });
  return All;
}

} // namespace coexec::tune
