//===- Matching.cpp - Finds a recording's kernels in the sources ----------===//

#include "coexec/Tune/Run/Matching.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// A kernel of the sources.
struct Compiled {
  KernelState *State;
  Result *Baseline;

  bool hasCodeOf(const RecordedKernel &Recorded) const {
    return Baseline->Print && Baseline->Print->Code == Recorded.Code;
  }
};

std::string quotedName(const std::string &Symbol) {
  return "'" + shortNamesOf(Symbol).at(Symbol) + "'";
}

class Matcher {
public:
  Matcher(const RunContext &C, MutableArrayRef<KernelState> All) : C(C) {
    for (KernelState &State : All)
      for (Result &R : State.Results)
        if (!R.Kernel.empty()) {
          BySymbol[withoutUnitId(R.Kernel)].push_back({&State, &R});
          Instances.insert(instanceNameOf(R.Kernel));
        }
  }

  void match(const RecordedKernel &Recorded) {
    std::vector<Compiled> Found = BySymbol[withoutUnitId(Recorded.Symbol)];
    const bool IsNamed = Instances.contains(instanceNameOf(Recorded.Symbol));
    // One that could not be judged has no fingerprint, and is reported later.
    const std::string Parameters = digestOfParameters(Recorded.Parameters);
    erase_if(Found, [&](const Compiled &K) {
      return K.Baseline->Print && K.Baseline->Print->Parameters != Parameters;
    });
    if (Found.empty() && IsNamed)
      return C.Warn(quotedName(Recorded.Symbol) +
                    " has other parameters than when it was recorded, so it is "
                    "not tuned; record the program again");
    narrowByCode(Recorded, Found);
    if (Found.empty())
      return Absent.push_back(Recorded.Symbol);
    // A project may build each source for several targets.
    std::map<StringRef, std::vector<Compiled>> ByGpu;
    for (const Compiled &K : Found)
      ByGpu[K.Baseline->Gpu].push_back(K);
    for (const std::vector<Compiled> &Rivals : make_second_range(ByGpu))
      assign(Recorded, Rivals);
  }

  std::vector<std::string> Absent;

private:
  void narrowByCode(const RecordedKernel &Recorded,
                    std::vector<Compiled> &Found) const {
    const auto IsSame = [&](const Compiled &K) {
      return K.hasCodeOf(Recorded);
    };
    if (any_of(Found, IsSame)) {
      erase_if(Found, std::not_fn(IsSame));
      return;
    }
    erase_if(Found, [&](const Compiled &K) {
      return any_of(C.Recorded->Kernels, [&](const RecordedKernel &Namesake) {
        return Namesake.Symbol == Recorded.Symbol && K.hasCodeOf(Namesake);
      });
    });
  }

  void assign(const RecordedKernel &Recorded, ArrayRef<Compiled> Rivals) const {
    std::vector<Compiled> Distinct;
    for (const Compiled &K : Rivals)
      if (!K.Baseline->IrDigests ||
          none_of(Distinct, [&](const Compiled &Known) {
            return Known.Baseline->IrDigests == K.Baseline->IrDigests;
          }))
        Distinct.push_back(K);
    if (Distinct.size() > 1 && !Distinct.front().hasCodeOf(Recorded))
      return C.Warn(formatv(
          "'{0}' and '{1}' each have another {2}, and nothing tells which was "
          "recorded; name its source to tune it",
          Distinct[0].Baseline->Source, Distinct[1].Baseline->Source,
          quotedName(Recorded.Symbol)));
    for (const Compiled &K : Distinct)
      K.State->Recorded[K.Baseline->Kernel].push_back(&Recorded);
    warnOfGaps(Recorded);
  }

  void warnOfGaps(const RecordedKernel &Recorded) const {
    const std::string Name = quotedName(Recorded.Symbol);
    if (Recorded.Launches.empty())
      C.Warn("no launch of " + Name + " was recorded, so it is only modelled" +
             (Recorded.Omissions.empty()
                  ? ""
                  : ": " + Recorded.Omissions.front().Reason));
    for (const RecordedLaunch &Launch : Recorded.Launches)
      if (const std::string Why = whyNotReplayed(Launch); !Why.empty())
        C.Warn(Twine(Name) + " at " + describeShape(Launch) +
               " is only modelled: " + Why);
  }

  const RunContext &C;
  std::map<StringRef, std::vector<Compiled>> BySymbol;
  std::set<std::string> Instances; ///< The names without their parameters.
};

void addCounts(ArrayRef<const RecordedKernel *> Namesakes, Result &Baseline) {
  uint64_t Launches = 0;
  double Kept = 0, Items = 0;
  for (const RecordedKernel *Kernel : Namesakes) {
    Launches += Kernel->Count;
    for (const RecordedLaunch &Launch : Kernel->Launches) {
      double Own = Launch.Count;
      Kept += Own;
      for (const double Extent : Launch.Items)
        Own *= Extent;
      Items += Own;
    }
  }
  Baseline.Launches = Launches;
  Baseline.MeanItems = Kept > 0 ? std::optional(Items / Kept) : std::nullopt;
}

} // namespace

void matchRecording(const RunContext &C, MutableArrayRef<KernelState> All) {
  Matcher Matches(C, All);
  for (const RecordedKernel &Recorded : C.Recorded->Kernels)
    Matches.match(Recorded);
  if (!Matches.Absent.empty() && !C.IsShard)
    C.Warn("these recorded kernels are in none of the sources, and may be a "
           "library's: " +
           listKernels(Matches.Absent));
  for (KernelState &State : All)
    for (Result &R : State.Results)
      if (State.Recorded.contains(R.Kernel))
        addCounts(State.Recorded.at(R.Kernel), R);
}

} // namespace coexec::tune
