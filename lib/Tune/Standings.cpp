//===- Standings.cpp - Who won --------------------------------------------===//

#include "coexec/Tune/Standings.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

void enter(Contest &C, const Result &R) {
  const auto Known = find_if(
      C.Entries, [&](const Entry &E) { return E.name() == R.Candidate; });
  if (R.Kind == Basis::Modelled) {
    if (Known == C.Entries.end())
      C.Entries.push_back({&R});
    else if (Known->Built->Code == R.Code)
      Known->Built = &R;
    else
      *Known = {&R};
  } else if (Known != C.Entries.end()) {
    erase(Known->Timings, Known->timingAt(R.Size));
    Known->Timings.push_back(&R);
  }
}

/// Faster at some size and slower at none.
bool beatsStock(const Entry &E) {
  const auto Somewhere = [&](Verdict Wanted) {
    return any_of(E.Timings, [&](const Result *R) {
      return judge(R->Answer).Is == Wanted;
    });
  };
  return Somewhere(Verdict::Faster) && !Somewhere(Verdict::Slower);
}

} // namespace

const Result *Entry::timingAt(StringRef Size) const {
  const auto Found =
      find_if(Timings, [&](const Result *R) { return R->Size == Size; });
  return Found == Timings.end() ? nullptr : *Found;
}

const Result *Entry::failure() const {
  if (!Built->isOk())
    return Built;
  const auto Found = find_if_not(Timings, std::mem_fn(&Result::isOk));
  return Found == Timings.end() ? nullptr : *Found;
}

bool Entry::isDisqualified() const {
  return any_of(Timings, [](const Result *R) {
    return !R->isOk() && R->Answer.End != Outcome::NotRun;
  });
}

const Entry &Contest::original(const Entry &E) const {
  return *find_if(Entries, [&](const Entry &Other) {
    return &Other == &E || (E.Built->isOk() && Other.Built->isOk() &&
                            Other.Built->Code == E.Built->Code);
  });
}

std::optional<double> Contest::modelledGain(const Entry &E) const {
  const std::optional<Figures> &Old = subject().Model, &New = E.Built->Model;
  if (!Old || !New || Old->efficiency() <= 0)
    return std::nullopt;
  return New->efficiency() / Old->efficiency();
}

std::optional<double> Contest::measuredGain(const Entry &E) const {
  if (E.failure() || E.Timings.empty() ||
      E.Timings.size() != stock().Timings.size())
    return std::nullopt;
  double LogSum = 0;
  for (const Result *R : E.Timings)
    LogSum += std::log(judge(R->Answer).Speedup.Median);
  return std::exp(LogSum / static_cast<double>(E.Timings.size()));
}

StringRef Contest::objectionTo(const Entry &E) const {
  const std::optional<Figures> &Old = subject().Model, &New = E.Built->Model;
  if (!Old || !New)
    return "";
  if (New->Hazards > Old->Hazards)
    return "more unpadded hazards";
  if (New->ScratchBytes > Old->ScratchBytes)
    return "more scratch";
  return New->Waves < Old->Waves ? "fewer waves" : "";
}

std::vector<const Entry *> Contest::shortlist(unsigned Budget) const {
  std::vector<const Entry *> List;
  for (const Entry &E : drop_begin(Entries))
    if (E.Built->isOk() && &original(E) == &E)
      List.push_back(&E);
  // What an ordinary build gets is always timed, so that runs compare.
  const auto Promise = [&](const Entry *E) {
    return std::tuple(E->name() == PlainCoExec, objectionTo(*E).empty(),
                      modelledGain(*E).value_or(1), Entries.data() - E);
  };
  sort(List, [&](auto *A, auto *B) { return Promise(A) > Promise(B); });
  List.resize(std::min<size_t>(List.size(), Budget));
  return List;
}

const Entry &Contest::winner() const {
  const bool Measured = basis() == Basis::Measured;
  // A simpler candidate comes earlier, and keeps its place in a near tie.
  constexpr double ModelsNoise = 1.02, NearTie = 1.002;
  double ToBeat = Measured ? 1 : ModelsNoise;
  const Entry *Best = &stock();
  for (const Entry &E : drop_begin(Entries)) {
    const double Gain =
        (Measured ? measuredGain(E) : modelledGain(E)).value_or(0);
    // A hazard may bite on a launch that we did not check.
    const bool Safe = !E.Built->Model || !subject().Model ||
                      E.Built->Model->Hazards <= subject().Model->Hazards;
    if (Gain > ToBeat && Safe && !E.failure() &&
        (Measured ? beatsStock(E) : objectionTo(E).empty())) {
      Best = &E;
      ToBeat = Gain * NearTie;
    }
  }
  return *Best;
}

std::vector<Contest> holdContests(ArrayRef<Result> Results) {
  std::map<std::tuple<StringRef, StringRef, StringRef>, Contest> ByKernel;
  for (const Result &R : Results) {
    Contest &C = ByKernel[{R.Gpu, R.Source, R.Kernel}];
    if (!C.Entries.empty() || R.Candidate == Stock)
      enter(C, R);
  }
  std::vector<Contest> All;
  for (Contest &C : make_second_range(ByKernel))
    if (!C.Entries.empty())
      All.push_back(std::move(C));
  return All;
}

ModelError modelErrorOver(ArrayRef<Contest> Contests) {
  ModelError Total;
  for (const Contest &C : Contests) {
    for (const Entry &E : drop_begin(C.Entries)) {
      const std::optional<double> Foreseen = C.modelledGain(E);
      if (!Foreseen || E.failure())
        continue;
      for (const Result *R : E.Timings) {
        const double Off =
            std::abs(*Foreseen / judge(R->Answer).Speedup.Median - 1);
        Total.Mean += (Off - Total.Mean) / static_cast<double>(++Total.Timings);
        Total.Worst = std::max(Total.Worst, Off);
      }
    }
  }
  return Total;
}

} // namespace coexec::tune
