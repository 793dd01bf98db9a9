//===- SummaryView.cpp - The report, for a terminal -----------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "coexec/LlvmVersions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr size_t LossesShown = 2;
constexpr size_t HazardsShown = 10;

std::string quote(const Listing &Line) {
  const StringRef Text = Line.Text;
  const StringRef Shown = Text.starts_with("s_") ? Text : Text.split(' ').first;
  return printable((Shown + " at " + Line.place()).str());
}

std::string describe(const LoopReport &Loop, const Blame &Where) {
  std::string Text = quote(Loop.line(Where.Step));
  if (Where.Awaited)
    Text += ", for " + quote(Loop.line(*Where.Awaited));
  return Text;
}

void printAdvice(const LoopReport &Loop, raw_ostream &OS) {
  if (const StringRef Left = adviceAtBound(Loop); !Left.empty())
    OS << "\n    The " << (Loop.IsWholeKernel ? "kernel" : "loop")
       << " is at its bound. " << Left << '\n';
  for (const auto &[Rank, Item] : enumerate(adviseOn(Loop)))
    OS << formatv(
        "{0}    {1}. {2} (up to {3:F0} cycles)\n       Start at {4}.\n",
        Rank == 0 ? "\n    What would win most:\n" : "", Rank + 1, Item.Text,
        Item.Cycles, printable(Item.At->place()));
}

void printCycles(const LoopReport &Loop, raw_ostream &OS) {
  OS << formatv("\n    {0:F1} cycles per {1}, ", Loop.cycles(),
                Loop.IsWholeKernel ? "wave" : "iteration");
  if (Loop.MatrixCycles == 0)
    OS << "with no matrix work\n";
  else
    OS << formatv("matrix efficiency {0:P1}\n", Loop.efficiency());
  if (!all_equal(Loop.Range))
    OS << formatv("    {0:F1} if every load hits in the cache, {1:F1} if all "
                  "come from HBM\n",
                  Loop.Range[MemoryCondition::Cached],
                  Loop.Range[MemoryCondition::Hbm]);
  OS << formatv("    {0:F1} cycles at best, bound by {1}{2}\n",
                Loop.Bound.Cycles, Loop.Bound.Resource,
                Loop.Bound.Resource == "memory" ? " at its typical speed" : "");
  for (const std::string &Caveat : Loop.Caveats)
    OS << "    Note: " << printable(Caveat) << ".\n";
}

void printShare(const LoopReport &Of, double Cycles, const Twine &Label,
                raw_ostream &OS) {
  OS << formatv("    {0,7:F1} {1,6:P1}  {2}\n", Cycles, Cycles / Of.cycles(),
                Label.str());
}

void printCauses(const LoopReport &Loop, raw_ostream &OS) {
  if (Loop.Causes.empty())
    return;
  OS << '\n';
  printShare(Loop, Loop.IdleCycles, idleLabel(Loop), OS);
  for (const CauseTotal &Total : Loop.Causes) {
    printShare(Loop, Total.Cycles, "  " + textOf(Total.Why).Label, OS);
    for (const Loss &L : ArrayRef(Total.Losses).take_front(LossesShown))
      if (L.Cycles >= Loop.cycles() / 100)
        OS << formatv("{0,24}{1:F1}: {2}\n", "", L.Cycles,
                      describe(Loop, L.Where));
  }
  printAdvice(Loop, OS);
}

void printLoop(const LoopReport &Loop, StringRef Noun, raw_ostream &OS) {
  OS << formatv("\n  {0} at {1}: {2} instructions", Noun,
                printable(Loop.sourceNear(0).place()), Loop.Body.size());
  if (Loop.Blocks > 1)
    OS << formatv(" in {0} blocks; an iteration runs {1:F0}", Loop.Blocks,
                  compat::sumOf(Loop.Runs));
  if (Loop.InExpertMode)
    OS << ", in expert mode";
  printCycles(Loop, OS);
  printCauses(Loop, OS);
}

void printWhole(const KernelReport &Report, const LoopReport &Whole,
                raw_ostream &OS) {
  OS << formatv("\n  Whole kernel: {0} instructions{1}", Whole.Body.size(),
                Report.Loops.empty() ? ", and no loop" : "");
  printCycles(Whole, OS);
  if (!Report.Loops.empty()) {
    OS << '\n';
    const std::vector<const LoopReport *> Outermost = Report.outermost();
    for (const LoopReport &Loop : make_pointee_range(Outermost))
      printShare(Whole, Loop.CyclesInKernel,
                 Loop.Trips == 0
                     ? nameOf(Loop) + ", which this path does not reach"
                     : formatv("{0}, for {1:F0} {2}trip{3}", nameOf(Loop),
                               Loop.Trips, Loop.HasKnownTrips ? "" : "assumed ",
                               Loop.Trips == 1 ? "" : "s")
                           .str(),
                 OS);
    printShare(Whole, Report.cyclesOutsideLoops(), "outside the loops", OS);
  }
  // Where the loops take most of the time, their own causes say the same.
  if (Report.cyclesOutsideLoops() >= Whole.cycles() / 4)
    printCauses(Whole, OS);
}

void printKernel(const KernelReport &Report, raw_ostream &OS) {
  const Kernel &K = *Report.Subject;
  OS << formatv(
      "{0} on {1}: {2} vector registers, {3} bytes of LDS, {4} of scratch, "
      "{5} per SIMD\n",
      readableName(K), K.target(), K.VectorRegisters, Report.LdsBytes,
      K.ScratchBytes, counted(Report.Waves.waves(), "wave"));
  OS << formatv("  {0}. A cycle is {1}.\n",
                Report.Measured
                    ? "Figures are modelled unless they are called measured"
                    : "All figures are modelled, not measured",
                counted(K.Model.ClocksPerCycle, "clock"));
  if (Report.Measured) {
    OS << "  Measured by the trace " << printable(Report.Measured->TracePath)
       << ":\n";
    for (const std::string &Note : Report.Measured->Notes)
      OS << "    - " << printable(Note) << '\n';
  }
  for (const std::string &Caveat : Report.Caveats)
    OS << "  Note: " << printable(Caveat) << ".\n";
  for (const HazardReport &H :
       ArrayRef(Report.Hazards).take_front(HazardsShown))
    OS << formatv("  Hazard: {0} needs {1} more wait states after {2}.\n",
                  quote(*H.Victim), H.Missing, quote(*H.Matrix));
  if (Report.Hazards.size() > HazardsShown)
    OS << formatv("  --json lists all {0} hazards.\n", Report.Hazards.size());
  if (Report.Whole)
    printWhole(Report, *Report.Whole, OS);
  else if (Report.Loops.empty())
    OS << "  It has no loop.\n";
  for (const LoopReport &Loop : Report.Loops) {
    printLoop(Loop, "Loop", OS);
    if (Report.Measured)
      printMeasurement(Loop, {}, OS);
  }
  for (const LoopReport &Nest : Report.Nests) {
    printLoop(Nest, "Nest", OS);
    if (Report.Measured)
      printMeasurement(Nest, Report.Loops, OS);
  }
}

} // namespace

void printSummary(const Build &B, raw_ostream &OS) {
  ListSeparator Blank("\n");
  B.forEachReport([&](const KernelReport &Report) {
    OS << Blank;
    printKernel(Report, OS);
  });
  printSkipped(B, OS);
}

} // namespace coexec
