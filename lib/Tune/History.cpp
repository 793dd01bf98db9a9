//===- History.cpp - Runs, and how they differ ----------------------------===//

#include "coexec/Tune/History.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec::tune {
namespace {

void addTrack(const Contest &C, const Entry &E, StringRef Track, Costs &All) {
  const Result &Subject = C.subject();
  Series Key{Subject.Gpu, Subject.Source, Subject.Kernel, "", "", Track.str()};
  const std::optional<Figures> &Model = E.Built->Model;
  if (!E.Built->isOk()) {
    All[Key] = std::nullopt;
  } else if (Model && Model->efficiency() > 0) {
    const double Cycles = 100 / Model->efficiency();
    All[Key] = Estimate{Cycles, Cycles, Cycles};
  }
  for (const Result *R : C.original(E).Timings) {
    Key.Size = R->Size;
    Key.Conditions = R->Device + ", " + R->Method;
    const Reply &Times = R->Answer;
    All[Key] = R->isOk()
                   ? Cost(medianOf(Times.Candidate.empty() ? Times.Baseline
                                                           : Times.Candidate))
                   : std::nullopt;
  }
}

Change changeOf(const Cost &Old, const Cost &New, double Threshold) {
  if (!Old || !New)
    return New ? Change::Improved : Old ? Change::Broken : Change::Same;
  if (New->Low > Old->High * (1 + Threshold))
    return Change::Regressed;
  return New->High * (1 + Threshold) < Old->Low ? Change::Improved
                                                : Change::Same;
}

} // namespace

Expected<std::vector<WholeRun>> readRuns(Store &Memory) {
  Expected<std::vector<Run>> Parts = Memory.runs();
  if (!Parts)
    return Parts.takeError();
  std::map<std::string, WholeRun> ByLabel;
  for (Run &Part : *Parts)
    ByLabel[Part.label()].push_back(std::move(Part));
  std::vector<WholeRun> All;
  for (WholeRun &Whole : make_second_range(ByLabel))
    All.push_back(std::move(Whole));
  sort(All, [](const WholeRun &A, const WholeRun &B) {
    return std::pair(A.back().Date, A.back().label()) <
           std::pair(B.back().Date, B.back().label());
  });
  return All;
}

Expected<std::vector<Result>> resultsOf(Store &Memory, const WholeRun &R) {
  // A later part that has a source replaces what earlier ones said of it.
  std::map<std::pair<std::string, std::string>, std::vector<Result>> BySource;
  for (const Run &Part : R) {
    Expected<std::vector<Result>> Own = Memory.resultsOf(Part);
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

Expected<const WholeRun *> pickRun(ArrayRef<WholeRun> All, StringRef Name) {
  auto [Stem, Suffix] = Name.rsplit('~');
  unsigned Skipped = 0;
  if (Suffix.getAsInteger(10, Skipped))
    Stem = Name;
  for (const WholeRun &Whole : reverse(All)) {
    const Run &R = Whole.back();
    if ((Stem == "last" || Stem == R.label() || Stem == R.Name ||
         Stem == R.ToolchainName) &&
        Skipped-- == 0)
      return &Whole;
  }
  return createStringError("the store has no run '" + Name +
                           "'; see `coexec-tune runs`");
}

Costs costsOf(ArrayRef<Result> Results) {
  Costs All;
  for (const Contest &C : holdContests(Results)) {
    for (const Entry &E : C.Entries)
      if (E.name() == Stock || E.name() == PlainCoExec)
        addTrack(C, E, E.name(), All);
    addTrack(C, C.winner(), "best", All);
  }
  return All;
}

std::vector<Difference> compareCosts(const Costs &Old, const Costs &New,
                                     double Threshold) {
  std::vector<Difference> All;
  for (const auto &[Key, Was] : Old) {
    auto Now = New.find(Key);
    // A failed compile has no size, and a failed source not even a kernel.
    for (const auto &[Kernel, Track] :
         {std::pair{Key.Kernel, Key.Track}, {"", Stock.str()}}) {
      const auto Built = New.find({Key.Gpu, Key.Source, Kernel, "", "", Track});
      if (Now == New.end() && Built != New.end() && !Built->second)
        Now = Built;
    }
    if (Now == New.end())
      All.push_back({Key, Was, std::nullopt, Change::Missing});
    else
      All.push_back(
          {Key, Was, Now->second, changeOf(Was, Now->second, Threshold)});
  }
  for (const auto &[Key, Now] : New)
    if (!Old.contains(Key))
      All.push_back({Key, std::nullopt, Now, Change::Added});
  sort(All, [](auto &A, auto &B) { return A.Of < B.Of; });
  return All;
}

} // namespace coexec::tune
