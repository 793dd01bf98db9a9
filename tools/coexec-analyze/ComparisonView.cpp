//===- ComparisonView.cpp - Two builds, side by side ----------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "coexec/Judge/Match.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

void printRow(raw_ostream &OS, const Twine &Label, double Old, double New,
              int Decimals = 0) {
  OS << formatv("  {0,-36}", Label.str())
     << format("%10.*f%10.*f", Decimals, Old, Decimals, New);
  if (Old != New)
    OS << format("%+10.*f", Decimals, New - Old);
  OS << '\n';
}

void printCaveats(ArrayRef<std::string> Old, ArrayRef<std::string> New,
                  raw_ostream &OS) {
  for (const auto &[Side, Caveats] : {std::pair{"A", Old}, {"B", New}})
    for (const std::string &Caveat : Caveats)
      OS << "  Note on " << Side << ": " << printable(Caveat) << ".\n";
}

void compareLoops(const LoopReport &Old, const LoopReport &New, StringRef Noun,
                  raw_ostream &OS) {
  if (Old.IsWholeKernel)
    OS << "\n  " << Noun << '\n';
  else
    OS << formatv("\n  {0} at {1} and at {2}\n", Noun,
                  printable(Old.sourceNear(0).place()),
                  printable(New.sourceNear(0).place()));
  printRow(OS, "instructions", Old.Body.size(), New.Body.size());
  // One build may have unrolled the loop.
  const double Scale = Old.MatrixCycles != 0 && New.MatrixCycles != 0
                           ? Old.MatrixCycles / New.MatrixCycles
                           : 1;
  if (Scale != 1)
    OS << formatv("  B's iteration has {0:F2} times the matrix work, and its "
                  "cycles are for as much as A's.\n",
                  1 / Scale);
  const auto PrintCycles = [&](const Twine &Label, double A, double B) {
    printRow(OS, Label, A, Scale * B, 1);
  };
  PrintCycles(Old.IsWholeKernel ? "cycles per wave" : "cycles per iteration",
              Old.cycles(), New.cycles());
  for (const auto C : {MemoryCondition::Cached, MemoryCondition::Hbm})
    if (!all_equal(Old.Range) || !all_equal(New.Range))
      PrintCycles(C == MemoryCondition::Hbm ? "  all from HBM"
                                            : "  all from the cache",
                  Old.Range[C], New.Range[C]);
  PrintCycles("cycles at best", Old.Bound.Cycles, New.Bound.Cycles);
  printRow(OS, "matrix efficiency, %", 100 * Old.efficiency(),
           100 * New.efficiency(), 1);
  PrintCycles(idleLabel(Old), Old.IdleCycles, New.IdleCycles);
  std::map<Cause, std::array<double, 2>> Idle;
  for (const auto [Side, Loop] : enumerate(std::array{&Old, &New}))
    for (const CauseTotal &Total : Loop->Causes)
      Idle[Total.Why][Side] = Total.Cycles;
  for (const auto &[Why, Cycles] : Idle)
    PrintCycles("  " + textOf(Why).Label, Cycles[0], Cycles[1]);
  printCaveats(Old.Caveats, New.Caveats, OS);
}

/// The judge gives B's loops the trips that do A's matrix work.
void compareWholeKernels(const KernelReport &Old, const KernelReport &New,
                         raw_ostream &OS) {
  const std::optional<Match> M =
      Match::of(*New.Judged, *Old.Judged, Old.Judged->trips().Likeliest);
  if (!M || !Old.Whole || !New.Whole)
    return;
  printRow(OS, "cycles of the whole kernel",
           M->Theirs.cycles(M->TheirTrips, {Old.Waves}),
           M->Ours.cycles(M->OurTrips, {New.Waves}));
  if (Old.Loops.empty() && New.Loops.empty())
    compareLoops(*Old.Whole, *New.Whole, "From entry to exit", OS);
}

/// The judge's choice among the loops of \p Other to compare with \p Own, if it
/// has one.
const LoopReport *findPartner(const LoopReport &Own, const Match &M,
                              const KernelReport &Other) {
  for (const LoopPair &Pair : M.Loops)
    if (&Pair.Theirs == &M.Theirs.loops()[Own.Place])
      for (const LoopReport &L :
           concat<const LoopReport>(Other.Loops, Other.Nests))
        if (&Pair.Ours == &M.Ours.loops()[L.Place])
          return &L;
  return nullptr;
}

void compareKernels(const KernelReport &Old, const KernelReport &New,
                    raw_ostream &OS) {
  OS << formatv("\n{0} on {1}\n  {2,-36}{3,10}{4,10}{5,10}\n",
                readableName(*Old.Subject), Old.Subject->target(), "", "A", "B",
                "change");
  printRow(OS, "vector registers", Old.Subject->VectorRegisters,
           New.Subject->VectorRegisters);
  printRow(OS, "bytes of scratch", Old.Subject->ScratchBytes,
           New.Subject->ScratchBytes);
  printRow(OS, "waves per SIMD", Old.Waves.waves(), New.Waves.waves());
  printRow(OS, "open hazards", Old.Hazards.size(), New.Hazards.size());
  printRow(OS, "loops", Old.Loops.size(), New.Loops.size());
  printCaveats(Old.Caveats, New.Caveats, OS);
  compareWholeKernels(Old, New, OS);
  const std::optional<Match> M =
      Match::of(*New.Judged, *Old.Judged, Old.Judged->trips().Likeliest);
  // Loops that the judge cannot pair go by their matrix work.
  const auto Compare = [&](const LoopReport &A, const LoopReport &ByWork,
                           StringRef Title) {
    const LoopReport *Partner = M ? findPartner(A, *M, New) : nullptr;
    compareLoops(A, Partner ? *Partner : ByWork, Title, OS);
  };
  // One build has unrolled the inner loops of a nest.
  if (Old.Nests.size() != New.Nests.size()) {
    for (const auto &[A, B] : zip(Old.outermost(), New.outermost()))
      Compare(*A, *B, "Outermost loop");
    return;
  }
  for (const auto &[A, B] : zip(Old.Loops, New.Loops))
    Compare(A, B, "Loop");
  for (const auto &[A, B] : zip(Old.Nests, New.Nests))
    Compare(A, B, "Nest");
}

void printVerdict(const Verdict &Judged, raw_ostream &OS) {
  if (!Judged.Objection.empty())
    OS << "\nB may not replace A: " << printable(Judged.Objection) << '\n';
  else if (!Judged.Mended.empty())
    OS << "\nB may replace A, since it mends a violation: "
       << printable(Judged.Mended) << '\n';
  else
    OS << "\nB may replace A, for " << describeGain(Judged.Gain.value_or(1))
       << ".\n";
  if (!Judged.Cost.empty())
    OS << "That has a cost: " << printable(Judged.Cost) << '\n';
  if (!Judged.Violation.empty())
    OS << "Warning: the verifier rejects "
       << (Judged.Objection.empty() ? "B too: " : "A: ")
       << printable(Judged.Violation) << '\n';
}

} // namespace

void printComparison(const Build &Old, const Build &New, raw_ostream &OS) {
  OS << formatv("A: {0}\nB: {1}\nAll figures are modelled, not measured.\n",
                printable(Old.Path), printable(New.Path));
  const bool OneEach = Old.Reports.size() == 1 && New.Reports.size() == 1;
  const auto KeyOf = [&](const KernelReport &R) {
    return std::pair(OneEach ? StringRef() : R.Subject->Name,
                     R.Subject->Model.Name);
  };
  // Static kernels of different sources may share a name, and pair in order.
  std::multimap<std::pair<StringRef, StringRef>, const KernelReport *> Unpaired;
  for (const KernelReport &Report : New.Reports)
    Unpaired.emplace(KeyOf(Report), &Report);
  const auto PrintAlone = [&](const KernelReport &Report, StringRef Side) {
    OS << formatv("\n{0} on {1} is only in {2}\n",
                  readableName(*Report.Subject), Report.Subject->target(),
                  Side);
  };
  for (const KernelReport &Report : Old.Reports) {
    const auto [First, Last] = Unpaired.equal_range(KeyOf(Report));
    if (First == Last) {
      PrintAlone(Report, "A");
      continue;
    }
    compareKernels(Report, *First->second, OS);
    Unpaired.erase(First);
  }
  for (const KernelReport *Report : make_second_range(Unpaired))
    PrintAlone(*Report, "B");
  printSkipped(Old, OS);
  printSkipped(New, OS);
  if (New.Judged)
    printVerdict(*New.Judged, OS);
}

json::Object verdictToJson(const Verdict &Judged) {
  json::Object Fields;
  if (Judged.Objection.empty())
    Fields["gain"] = Judged.Gain.value_or(1);
  for (const auto &[Name, Text] : {std::pair{"objection", &Judged.Objection},
                                   {"mended", &Judged.Mended},
                                   {"cost", &Judged.Cost},
                                   {"violation", &Judged.Violation}})
    if (!Text->empty())
      Fields[Name] = printable(*Text);
  return Fields;
}

} // namespace coexec
