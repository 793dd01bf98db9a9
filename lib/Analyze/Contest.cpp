//===- Contest.cpp - Our build, against another compiler's ----------------===//

#include "coexec/Analyze/Contest.h"
#include "coexec/Model/Margin.h"
#include "coexec/Verify/Verifier.h"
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

/// The gain of the matrix loops, which is 1 if it is within the model's noise.
Expected<double> compareLoops(const KernelReport &Ours,
                              const KernelReport &Theirs) {
  const std::vector<const LoopReport *> OurLoops = loopsOf(Ours);
  const std::vector<const LoopReport *> TheirLoops = loopsOf(Theirs);
  if (OurLoops.size() != TheirLoops.size())
    return createStringError("its loops differ");
  double Before = 0;
  double After = 0;
  for (const auto &[Mine, Other] : zip_equal(OurLoops, TheirLoops)) {
    const bool IsMatrixLoop = Other->MatrixCycles != 0;
    if (IsMatrixLoop != (Mine->MatrixCycles != 0))
      return createStringError("its loops differ");
    // Either may have unrolled, so they are compared for the same matrix work.
    const double Scale =
        IsMatrixLoop ? Other->MatrixCycles / Mine->MatrixCycles : 1;
    for (const MemoryCondition C : MemoryConditions)
      if (const double Cycles = Scale * Mine->Range[C];
          isClearlyFaster(Other->Range[C], Cycles, Theirs.Waves))
        return createStringError(formatv("under {0} memory a loop takes {1:F0} "
                                         "modelled cycles, against {2:F0}",
                                         nameOf(C), Cycles, Other->Range[C])
                                     .str());
    if (IsMatrixLoop) {
      Before += Other->Range.geometricMean();
      After += Scale * Mine->Range.geometricMean();
    }
  }
  return Before != 0 && isClearlyFaster(After, Before, Theirs.Waves)
             ? Before / After
             : 1;
}

Expected<double> compareFunctions(const KernelReport &Mine,
                                  const KernelReport &Other) {
  const Kernel &Ours = *Mine.Subject;
  const Kernel &Theirs = *Other.Subject;
  if (Error E = checkUnderstood(Theirs))
    return E;
  if (Error E = checkVerified(Ours))
    return E;
  if (Ours.ScratchBytes > Theirs.ScratchBytes)
    return createStringError("it needs %u bytes of scratch, against %u",
                             Ours.ScratchBytes, Theirs.ScratchBytes);
  if (Mine.Waves.waves() < Other.Waves.waves())
    return createStringError("it fits %u waves, against %u", Mine.Waves.waves(),
                             Other.Waves.waves());
  return compareLoops(Mine, Other);
}

} // namespace

Error checkVerified(const Kernel &Ours) {
  if (Error E = checkUnderstood(Ours))
    return E;
  for (const verify::Finding &F : verify::verify(Ours.Final))
    if (F.Is == verify::Severity::Wrong)
      return createStringError("the verifier rejects it, since " +
                               F.describe([&](unsigned Index) {
                                 return "'" + Ours.Lines[Index].Text + "'";
                               }));
  return Error::success();
}

Expected<double> compareBuilds(ArrayRef<KernelReport> Ours,
                               ArrayRef<KernelReport> Theirs) {
  StringMap<const KernelReport *> Originals;
  for (const KernelReport &Report : Theirs)
    Originals[Report.Subject->Name] = &Report;
  double Best = 1;
  for (const KernelReport &Report : Ours) {
    const std::string &Name = Report.Subject->Name;
    const KernelReport *Original = Originals.lookup(Name);
    Expected<double> Gain =
        Original ? compareFunctions(Report, *Original)
                 : createStringError("the compiler has no such function");
    if (!Gain)
      return createStringError((Ours.size() == 1
                                    ? "in our code, "
                                    : "in our code for '" + Name + "', ") +
                               toString(Gain.takeError()));
    Best = std::max(Best, *Gain);
  }
  if (Best == 1)
    return createStringError("ours is not clearly faster under the model");
  return Best;
}

} // namespace coexec
