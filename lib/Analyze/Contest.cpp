//===- Contest.cpp - Our build, against another compiler's ----------------===//

#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/Violations.h"
#include "coexec/Model/Simulation/Margin.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// The outermost loops in layout order, by which two builds' are paired.
std::vector<const LoopReport *> loopsOf(const KernelReport &Report) {
  std::vector<const LoopReport *> Loops = Report.outermost();
  sort(Loops, [](const LoopReport *A, const LoopReport *B) {
    return std::pair(A->MatrixCycles == 0, A->Body.front()) <
           std::pair(B->MatrixCycles == 0, B->Body.front());
  });
  return Loops;
}

bool haveSameLoops(const KernelReport &Ours, const KernelReport &Theirs) {
  return std::ranges::equal(
      loopsOf(Ours), loopsOf(Theirs),
      [](const LoopReport *Mine, const LoopReport *Other) {
        return (Mine->MatrixCycles == 0) == (Other->MatrixCycles == 0);
      });
}

/// Either build may have unrolled, so loops are compared for the same matrix
/// work.
double scaleOf(const LoopReport &Mine, const LoopReport &Other) {
  return Other.MatrixCycles != 0 ? Other.MatrixCycles / Mine.MatrixCycles : 1;
}

Error checkNoLoss(const ByCondition &Ours, double Scale,
                  const ByCondition &Theirs, const Residency &Waves) {
  for (const MemoryCondition C : MemoryConditions)
    if (const double Cycles = Scale * Ours[C];
        isClearlyFaster(Theirs[C], Cycles, Waves))
      return createStringError(formatv("under {0} memory a loop takes {1:F0} "
                                       "modelled cycles, against {2:F0}",
                                       nameOf(C), Cycles, Theirs[C])
                                   .str());
  return Error::success();
}

std::vector<Residency> possibleResidencies(const KernelReport &Report,
                                           const Launch &Range) {
  const Kernel &K = *Report.Subject;
  Launch Own = Range;
  Own.MaxWaves = Report.Launched.MaxWaves;
  return possibleResidencies(K.Model, Own, K.VectorRegisters);
}

/// Both builds must have the same loops.
Error checkOtherLaunches(const KernelReport &Ours, const KernelReport &Theirs) {
  for (const auto &[OurWaves, TheirWaves] :
       otherResidencies(possibleResidencies(Ours, Theirs.Launched),
                        possibleResidencies(Theirs, Theirs.Launched)))
    for (const auto &[Mine, Other] : zip_equal(loopsOf(Ours), loopsOf(Theirs)))
      if (Error E =
              checkNoLoss(rangeAmong(*Mine, OurWaves), scaleOf(*Mine, *Other),
                          rangeAmong(*Other, TheirWaves), TheirWaves))
        return createStringError(
            "at an occupancy of " + Twine(TheirWaves.waves()) +
            ", which the launch may have, " + toString(std::move(E)));
  return Error::success();
}

/// The gain of the matrix loops, which is 1 if it is within the model's noise.
Expected<double> compareLoops(const KernelReport &Ours,
                              const KernelReport &Theirs) {
  if (!haveSameLoops(Ours, Theirs))
    return createStringError("its loops differ");
  double Before = 0;
  double After = 0;
  for (const auto &[Mine, Other] : zip_equal(loopsOf(Ours), loopsOf(Theirs))) {
    const double Scale = scaleOf(*Mine, *Other);
    if (Scale * Mine->UntimedCalls > Other->UntimedCalls)
      return createStringError("a loop has more calls that cannot be timed");
    if (Error E = checkNoLoss(Mine->Range, Scale, Other->Range, Theirs.Waves))
      return E;
    if (Other->MatrixCycles != 0) {
      Before += Other->Range.geometricMean();
      After += Scale * Mine->Range.geometricMean();
    }
  }
  if (Error E = checkOtherLaunches(Ours, Theirs))
    return E;
  return Before != 0 && isClearlyFaster(After, Before, Theirs.Waves)
             ? Before / After
             : 1;
}

Expected<double> compareFunctions(const KernelReport &Mine,
                                  const KernelReport &Other) {
  const Kernel &Ours = *Mine.Subject;
  const Kernel &Theirs = *Other.Subject;
  if (Ours.ScratchBytes > Theirs.ScratchBytes)
    return createStringError("it needs %u bytes of scratch, against %u",
                             Ours.ScratchBytes, Theirs.ScratchBytes);
  if (Mine.Waves.waves() < Other.Waves.waves())
    return createStringError("it fits %u waves, against %u", Mine.Waves.waves(),
                             Other.Waves.waves());
  if (const unsigned Limit = registersForSameWaves(Theirs.Model, Other.Launched,
                                                   Theirs.VectorRegisters);
      Ours.VectorRegisters > Limit)
    return createStringError("its %u registers fit fewer waves than %u on some "
                             "GPU or in some workgroup that may run it",
                             Ours.VectorRegisters, Limit);
  return compareLoops(Mine, Other);
}

std::string inOurCode(ArrayRef<KernelReport> Ours, const Kernel &K,
                      const std::string &Reason) {
  return (Ours.size() == 1 ? "in our code, "
                           : "in our code for '" + K.Name + "', ") +
         Reason;
}

std::string inFunction(const Kernel &K, const VerifierViolation &V) {
  return "in '" + K.Name + "', " + V.Text;
}

/// Returns the largest gain of any function, or how ours is worse.
Expected<double> compareSpeed(ArrayRef<KernelReport> Ours,
                              ArrayRef<KernelReport> Theirs) {
  StringMap<const KernelReport *> Originals;
  for (const KernelReport &Report : Theirs)
    Originals[Report.Subject->Name] = &Report;
  double Best = 1;
  for (const KernelReport &Report : Ours) {
    const KernelReport *Original = Originals.lookup(Report.Subject->Name);
    Expected<double> Gain =
        Original ? compareFunctions(Report, *Original)
                 : createStringError("the compiler has no such function");
    if (!Gain)
      return createStringError(
          inOurCode(Ours, *Report.Subject, toString(Gain.takeError())));
    Best = std::max(Best, *Gain);
  }
  return Best;
}

} // namespace

std::string findLossUnderOtherLaunch(const KernelReport &Ours,
                                     const KernelReport &Theirs) {
  return haveSameLoops(Ours, Theirs)
             ? toString(checkOtherLaunches(Ours, Theirs))
             : "";
}

BuildVerdict keepTheirs(ArrayRef<KernelReport> Theirs, std::string Objection) {
  BuildVerdict Result{std::move(Objection)};
  for (const KernelReport &Report : Theirs) {
    const Kernel &K = *Report.Subject;
    // The verifier takes an untimed instruction for one that does nothing.
    if (!Result.Violation.empty() || !K.Untimed.empty())
      continue;
    if (const auto Found = findViolations(K); !Found.empty())
      Result.Violation = inFunction(K, Found.front());
  }
  return Result;
}

BuildVerdict compareSafety(ArrayRef<KernelReport> Ours,
                           ArrayRef<KernelReport> Theirs) {
  StringMap<std::vector<VerifierViolation>> Before;
  StringMap<std::vector<VerifierViolation>> After;
  for (const KernelReport &Report : Theirs) {
    if (Error E = checkUnderstood(*Report.Subject))
      return keepTheirs(Theirs, toString(std::move(E)));
    Before[Report.Subject->Name] = findViolations(*Report.Subject);
  }
  BuildVerdict Result;
  for (const KernelReport &Report : Ours) {
    const Kernel &K = *Report.Subject;
    if (Error E = checkUnderstood(K))
      return keepTheirs(Theirs, inOurCode(Ours, K, toString(std::move(E))));
    const std::vector<VerifierViolation> &Own = After[K.Name] =
        findViolations(K);
    if (const VerifierViolation *Added = findAdded(Own, Before[K.Name]))
      return keepTheirs(
          Theirs,
          inOurCode(Ours, K, "the verifier rejects it, since " + Added->Text));
    if (!Own.empty() && Result.Violation.empty())
      Result.Violation = inFunction(K, Own.front());
  }
  for (const KernelReport &Report : Theirs) {
    const Kernel &K = *Report.Subject;
    if (const VerifierViolation *Mended =
            findMended(After[K.Name], Before[K.Name])) {
      Result.Mended = inFunction(K, *Mended);
      break;
    }
  }
  return Result;
}

BuildVerdict compareBuilds(ArrayRef<KernelReport> Ours,
                           ArrayRef<KernelReport> Theirs) {
  BuildVerdict Result = compareSafety(Ours, Theirs);
  if (!Result.Objection.empty())
    return Result;
  Result.Cost = toString(compareSpeed(Ours, Theirs).moveInto(Result.Gain));
  if (!Result.Mended.empty() || Result.Gain > 1)
    return Result;
  return keepTheirs(Theirs, Result.Cost.empty()
                                ? "ours is not clearly faster under the model"
                                : Result.Cost);
}

} // namespace coexec
