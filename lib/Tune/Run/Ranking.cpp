//===- Ranking.cpp - Picks each kernel's best candidate -------------------===//

#include "coexec/Tune/Run/Ranking.h"
#include "llvm/ADT/STLExtras.h"
#include <cmath>

using namespace llvm;

namespace coexec::tune {
namespace {

/// A new compile keeps the earlier timings only if its code is the same.
void addResult(KernelResults &K, const Result &R) {
  const auto Known = find_if(K.Candidates, [&](const CandidateResults &Cand) {
    return Cand.name() == R.Candidate;
  });
  if (R.JudgedBy == Basis::Modelled) {
    if (Known == K.Candidates.end())
      K.Candidates.push_back({&R});
    else if (Known->Compile->Code == R.Code)
      Known->Compile = &R;
    else
      *Known = {&R};
  } else if (Known != K.Candidates.end()) {
    erase(Known->Timings, Known->timingAt(R.Size));
    Known->Timings.push_back(&R);
  }
}

/// Code objects may differ only in their other kernels.
bool haveSameCode(const Result &A, const Result &B) {
  return A.isOk() && B.isOk() &&
         (A.Code == B.Code || (A.Print && A.Print == B.Print));
}

/// Of all the recorded launches of a timing's size.
double stockMicroseconds(const Result &Timing) {
  return medianOf(Timing.Reply.Baseline).Median *
         static_cast<double>(Timing.Launches.value_or(0));
}

/// Faster at some size and slower at none.
bool isMeasuredFaster(const CandidateResults &Cand) {
  const auto AtSomeSize = [&](SpeedChange Wanted) {
    return any_of(Cand.Timings, [&](const Result *R) {
      return compareTimings(R->Reply).Change == Wanted;
    });
  };
  return AtSomeSize(SpeedChange::Faster) && !AtSomeSize(SpeedChange::Slower);
}

/// Mending a violation of stock's is worth any cost.
bool losesUnderModel(const KernelVerdict &Judged) {
  return !Judged.Cost.empty() && Judged.Mended.empty();
}

bool mayWin(const KernelResults &K, const CandidateResults &Cand) {
  return !Cand.failure() && !K.firstWithSameCode(Cand).isDisqualified() &&
         !Cand.verdict().IsUnsafe && !K.lacksComparison(Cand) &&
         !Cand.losesUnchecked();
}

/// The best of those that mend a violation of stock's, or null.
const CandidateResults *findBestMender(const KernelResults &K) {
  const CandidateResults *Best = nullptr;
  const auto Standing = [&](const CandidateResults &Cand) {
    return std::tuple(-std::ssize(Cand.Compile->violations()),
                      K.measuredGain(Cand).value_or(0),
                      Cand.verdict().Cost.empty(),
                      Cand.verdict().Gain.value_or(0));
  };
  for (const CandidateResults &Cand : drop_begin(K.Candidates))
    if (!Cand.verdict().Mended.empty() && mayWin(K, Cand) &&
        (!Best || Standing(Cand) > Standing(*Best)))
      Best = &Cand;
  return Best;
}

} // namespace

const Result *CandidateResults::timingAt(StringRef Size) const {
  const auto Found =
      find_if(Timings, [&](const Result *R) { return R->Size == Size; });
  return Found == Timings.end() ? nullptr : *Found;
}

const KernelVerdict &CandidateResults::verdict() const {
  static const KernelVerdict NoCode{"it has no code"};
  COEXEC_ASSERT(Compile->Judged || !Compile->isOk(), "it has been migrated");
  return Compile->Judged ? *Compile->Judged : NoCode;
}

const Result *CandidateResults::failure() const {
  if (!Compile->isOk())
    return Compile;
  const auto Found = find_if_not(Timings, std::mem_fn(&Result::isOk));
  return Found == Timings.end() ? nullptr : *Found;
}

bool CandidateResults::isDisqualified() const {
  return any_of(Timings, [](const Result *R) {
    return !R->isOk() && R->Reply.Status != JobStatus::NotRun;
  });
}

StringRef CandidateResults::uncompared() const {
  for (const Result *R : Timings)
    if (R->Reply.Uncompared)
      return *R->Reply.Uncompared;
  return "";
}

bool CandidateResults::losesUnchecked() const {
  return !uncompared().empty() && losesUnderModel(verdict());
}

const CandidateResults &
KernelResults::firstWithSameCode(const CandidateResults &Cand) const {
  return *find_if(Candidates, [&](const CandidateResults &Other) {
    return &Other == &Cand || haveSameCode(*Other.Compile, *Cand.Compile);
  });
}

std::optional<double>
KernelResults::measuredGain(const CandidateResults &Cand) const {
  if (Cand.failure() || Cand.Timings.empty() ||
      Cand.Timings.size() != stock().Timings.size())
    return std::nullopt;
  double LogSum = 0, Before = 0, After = 0;
  for (const Result *R : Cand.Timings) {
    const double Speedup = compareTimings(R->Reply).Speedup.Median;
    LogSum += std::log(Speedup);
    Before += stockMicroseconds(*R);
    After += stockMicroseconds(*R) / Speedup;
  }
  if (After > 0)
    return Before / After;
  return std::exp(LogSum / static_cast<double>(Cand.Timings.size()));
}

bool KernelResults::lacksComparison(const CandidateResults &Cand) const {
  const Result &Own = *Cand.Compile;
  if (!mustBeMeasured(Own.Attributes) || Own.IsAskedForByName == true)
    return false;
  // Under --match loose, a timing may be of another build's code.
  return !measuredGain(Cand) || any_of(Cand.Timings, [&](const Result *R) {
    return R->Code != Own.Code || R->Reply.Uncompared;
  });
}

std::vector<const CandidateResults *>
KernelResults::shortlist(unsigned Budget, bool HasUntimedShape) const {
  const auto IsRuledOut = [&](const KernelVerdict &Judged) {
    return Judged.IsUnsafe || (HasUntimedShape && losesUnderModel(Judged));
  };
  std::vector<const CandidateResults *> List;
  for (const CandidateResults &Cand : drop_begin(Candidates))
    if (Cand.Compile->isOk() && &firstWithSameCode(Cand) == &Cand &&
        !IsRuledOut(Cand.verdict()))
      List.push_back(&Cand);
  // Plain coexec, which an untuned build gets, comes first so that `compare`
  // can follow it from run to run. Ties go to the earlier candidate.
  const auto Priority = [&](const CandidateResults *Cand) {
    const KernelVerdict &Judged = Cand->verdict();
    return std::tuple(Cand->name() == PlainCoExec, !Judged.Mended.empty(),
                      Judged.Cost.empty(), Judged.Gain.value_or(1),
                      Candidates.data() - Cand);
  };
  sort(List, [&](auto *A, auto *B) { return Priority(A) > Priority(B); });
  List.resize(std::min<size_t>(List.size(), Budget));
  return List;
}

const CandidateResults &KernelResults::winner() const {
  COEXEC_ASSERT(stock().name() == Stock, "stock must come first");
  if (const CandidateResults *Mender = findBestMender(*this))
    return *Mender;
  const bool Measured = basis() == Basis::Measured;
  // A simpler candidate comes earlier, and keeps its place unless a later one
  // is over 0.2% better, which is less than either basis can resolve.
  constexpr double NearTie = 1.002;
  double ToBeat = Measured ? 1 : 0;
  const CandidateResults *Best = &stock();
  for (const CandidateResults &Cand : drop_begin(Candidates)) {
    const double Gain =
        (Measured ? measuredGain(Cand) : Cand.verdict().Gain).value_or(0);
    if (Gain > ToBeat && mayWin(*this, Cand) &&
        (Measured ? isMeasuredFaster(Cand)
                  : Cand.verdict().Objection.empty())) {
      Best = &Cand;
      ToBeat = Gain * NearTie;
    }
  }
  return *Best;
}

std::vector<KernelResults> groupByKernel(ArrayRef<Result> Results) {
  std::map<std::tuple<StringRef, StringRef, StringRef>, KernelResults> ByKernel;
  for (const Result &R : Results) {
    KernelResults &K = ByKernel[{R.Gpu, R.Source, R.Kernel}];
    if (!K.Candidates.empty() || R.Candidate == Stock)
      addResult(K, R);
  }
  std::vector<KernelResults> All;
  for (KernelResults &K : make_second_range(ByKernel))
    if (!K.Candidates.empty())
      All.push_back(std::move(K));
  return All;
}

std::optional<double> recordedCost(const KernelResults &K) {
  const Result &Baseline = K.baseline();
  if (!Baseline.Launches || K.stock().failure())
    return std::nullopt;
  const auto Launches = static_cast<double>(*Baseline.Launches);
  if (K.basis() == Basis::Modelled) {
    if (!Baseline.MeanItems || !Baseline.Model || !Baseline.Model->KernelCycles)
      return std::nullopt;
    return Launches * *Baseline.MeanItems * *Baseline.Model->KernelCycles;
  }
  // The sizes that were timed stand for those that the recorder did not keep.
  double Microseconds = 0, Timed = 0;
  for (const Result *R : K.stock().Timings) {
    Microseconds += stockMicroseconds(*R);
    Timed += static_cast<double>(R->Launches.value_or(0));
  }
  return Timed > 0 ? Microseconds * Launches / Timed : 0;
}

std::optional<double> shareOf(const KernelResults &K,
                              ArrayRef<KernelResults> Kernels) {
  const std::optional<double> Own = recordedCost(K);
  if (!Own)
    return std::nullopt;
  double Total = 0;
  for (const KernelResults &Other : Kernels)
    if (Other.basis() == K.basis() && Other.baseline().Gpu == K.baseline().Gpu)
      Total += recordedCost(Other).value_or(0);
  return Total > 0 ? *Own / Total : 0;
}

void sortByCost(std::vector<KernelResults> &Kernels) {
  const auto Rank = [](const KernelResults &K) {
    const Result &R = K.baseline();
    return std::tuple(
        StringRef(R.Gpu), R.Launches && K.basis() == Basis::Modelled,
        -recordedCost(K).value_or(0), StringRef(R.Source), StringRef(R.Kernel));
  };
  std::ranges::sort(Kernels, {}, Rank);
}

ModelError modelErrorOver(ArrayRef<KernelResults> Kernels) {
  ModelError Total;
  for (const KernelResults &K : Kernels) {
    for (const CandidateResults &Cand : drop_begin(K.Candidates)) {
      const std::optional<double> Predicted = Cand.verdict().Gain;
      if (!Predicted || Cand.failure())
        continue;
      for (const Result *R : Cand.Timings) {
        const double Deviation =
            std::abs(*Predicted / compareTimings(R->Reply).Speedup.Median - 1);
        Total.Mean +=
            (Deviation - Total.Mean) / static_cast<double>(++Total.Timings);
        Total.Worst = std::max(Total.Worst, Deviation);
      }
    }
  }
  return Total;
}

} // namespace coexec::tune
