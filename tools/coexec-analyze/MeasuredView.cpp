//===- MeasuredView.cpp - A trace and its fit, as text and as JSON --------===//
//
//   measured modelled  runs  place  instruction
//       44.9      8.0     1  +0x28  s_waitcnt lgkmcnt(0)
//
// On the GPU a wave stalled for 44.9 clocks at this wait, and in the model 8.
//
//===----------------------------------------------------------------------===//

#include "Views.h"
#include "coexec/Analyze/Trace/Comparison.h"
#include "coexec/Model/ModelFile.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

double clocksOf(const LoopReport &Loop, double Cycles) {
  return Cycles * Loop.Owner->Model.ClocksPerCycle;
}

std::string describeClocks(const LoopMeasurement &M) {
  return M.isExact()
             ? formatv("{0:F1}", M.leastClocks()).str()
             : formatv("{0:F1} to {1:F1}", M.leastClocks(), M.mostClocks());
}

std::string describeStall(std::optional<double> Clocks) {
  return Clocks ? formatv("{0:F1}", *Clocks).str() : "-";
}

void printStalls(const LoopReport &Loop, ArrayRef<LoopReport> Shown,
                 raw_ostream &OS) {
  size_t Width = StringRef("place").size();
  for (unsigned Position = 0; Position < Loop.Body.size(); ++Position)
    Width = std::max(Width, printable(Loop.line(Position).place()).size());
  OS << "\n    Clocks of stall before each issue, and measured runs in an "
        "iteration:\n    measured modelled   runs  "
     << left_justify("place", Width) << "  instruction\n";
  for (const auto &[Position, I] : enumerate(Loop.Measured->Instructions)) {
    const unsigned Index = Loop.Body[Position];
    if (any_of(Shown, [&](const LoopReport &Inner) {
          return binary_search(Inner.Body, Index);
        }))
      continue;
    const Listing &Line = Loop.line(Position);
    OS << formatv("    {0,8} {1,8} {2,6:F2}  ", describeStall(I.Stall),
                  describeStall(I.ModelledStall), I.Runs)
       << left_justify(printable(Line.place()), Width) << "  "
       << printable(Line.Text) << '\n';
  }
}

json::Value errorToJson(const FitError &Off) {
  return json::Object{{"clocks", Off.Clocks}, {"stalls", Off.Stalls}};
}

} // namespace

void printMeasurement(const LoopReport &Loop, ArrayRef<LoopReport> Shown,
                      raw_ostream &OS) {
  if (!Loop.Measured) {
    OS << "\n    The trace does not show it running.\n";
    return;
  }
  const LoopMeasurement &M = *Loop.Measured;
  const double Off = clockError(Loop);
  OS << formatv("\n    Clocks per iteration: {0} measured, {1:F1} modelled",
                describeClocks(M), clocksOf(Loop, Loop.cycles()));
  constexpr double SmallestShown = 0.0005;
  if (std::abs(Off) >= SmallestShown)
    OS << formatv(" ({0:P1} too {1})", std::abs(Off), Off < 0 ? "few" : "many");
  OS << formatv("\n    Measured over {0:F0} iterations", M.Iterations);
  if (M.Waves > 1)
    OS << formatv("; each takes its wave {0} times as long, as {0} share the "
                  "SIMD",
                  M.Waves);
  OS << ".\n";
  if (!M.IsSamePath)
    OS << "    The model takes another path or other trips, so the two do not "
          "compare.\n";
  printStalls(Loop, Shown, OS);
}

json::Value measurementToJson(const LoopReport &Loop) {
  if (!Loop.Measured)
    return nullptr;
  const LoopMeasurement &M = *Loop.Measured;
  json::Array Instructions;
  for (const auto &[Position, I] : enumerate(M.Instructions))
    Instructions.push_back(
        json::Object{{"instruction", toJson(Loop.line(Position))},
                     {"measured_runs", I.Runs},
                     {"modelled_runs", Loop.Runs[Position]},
                     {"measured_stall_clocks", I.Stall},
                     {"modelled_stall_clocks", I.ModelledStall}});
  return json::Object{
      {"iterations", M.Iterations},
      {"waves", M.Waves},
      {"clocks", M.isExact() ? json::Value(M.leastClocks()) : nullptr},
      {"clocks_range", json::Array{M.leastClocks(), M.mostClocks()}},
      {"same_path", M.IsSamePath},
      {"clock_error", clockError(Loop)},
      {"stall_error", stallError(Loop)},
      {"instructions", std::move(Instructions)}};
}

void printFit(const ModelFit &Fit, StringRef Path, raw_ostream &OS) {
  OS << formatv("\nThe model, fitted to this trace, is in {0}.\n",
                printable(Path));
  OS << formatv("  Error in a loop's clocks: {0:P1} before, {1:P1} after\n"
                "  Error in its stalls, as a share of its time: {2:P1} before, "
                "{3:P1} after\n",
                Fit.Before.Clocks, Fit.After.Clocks, Fit.Before.Stalls,
                Fit.After.Stalls);
  for (const auto &[Loop, CyclesAfter] : Fit.Loops)
    OS << formatv("  Loop at {0} in {1}: {2} clocks measured; {3:F1} modelled "
                  "before, {4:F1} after\n",
                  printable(Loop->line(0).place()), readableName(*Loop->Owner),
                  describeClocks(*Loop->Measured),
                  clocksOf(*Loop, Loop->cycles()),
                  clocksOf(*Loop, CyclesAfter));
  bool HasChanged = false;
  for (const ModelConstant &C : modelConstants()) {
    if (C.of(Fit.Start) == C.of(Fit.Fitted))
      continue;
    OS << formatv("  {0}: {1} -> {2}\n", C.Name, C.of(Fit.Start),
                  C.of(Fit.Fitted));
    HasChanged = true;
  }
  if (!HasChanged)
    OS << "  No constant changed.\n";
}

json::Value fitToJson(const ModelFit &Fit) {
  json::Object Constants;
  for (const ModelConstant &C : modelConstants())
    if (C.of(Fit.Start) != C.of(Fit.Fitted))
      Constants[C.Name] = json::Object{{"before", C.of(Fit.Start)},
                                       {"after", C.of(Fit.Fitted)}};
  return json::Object{{"error_before", errorToJson(Fit.Before)},
                      {"error_after", errorToJson(Fit.After)},
                      {"constants", std::move(Constants)}};
}

} // namespace coexec
