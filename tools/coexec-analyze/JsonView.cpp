//===- JsonView.cpp - The report, for programs ----------------------------===//
//
// docs/analyze.md describes each field. Fields may be added, but none goes or
// changes its meaning.
//
//===----------------------------------------------------------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "coexec/Model/Simulation/Margin.h"

using namespace llvm;

namespace coexec {

json::Object toJson(const Listing &Line) {
  json::Object Fields{{"offset", Line.Offset}, {"text", printable(Line.Text)}};
  if (!Line.File.empty()) {
    Fields["file"] = printable(Line.File);
    Fields["line"] = Line.Line;
  }
  if (Line.CallerLine != 0)
    Fields["inlined_at"] = json::Object{{"file", printable(Line.CallerFile)},
                                        {"line", Line.CallerLine}};
  return Fields;
}

namespace {

constexpr int FormatVersion = 1;

/// The fields that a loop shares with a whole kernel.
json::Object timingToJson(const LoopReport &Loop) {
  json::Array Stalls;
  for (const CauseTotal &Total : Loop.Causes) {
    json::Array Places;
    for (const Loss &L : Total.Losses) {
      json::Object Place{{"cycles", L.Cycles},
                         {"instruction", toJson(Loop.line(L.Where.Step))}};
      if (L.Where.Awaited)
        Place["awaited"] = toJson(Loop.line(*L.Where.Awaited));
      Places.push_back(std::move(Place));
    }
    Stalls.push_back(json::Object{{"cause", textOf(Total.Why).Key},
                                  {"label", textOf(Total.Why).Label},
                                  {"cycles", Total.Cycles},
                                  {"places", std::move(Places)}});
  }
  json::Array Changes;
  for (const Advice &Item : adviseOn(Loop))
    Changes.push_back(json::Object{{"cause", textOf(Item.Why).Key},
                                   {"cycles", Item.Cycles},
                                   {"text", Item.Text},
                                   {"instruction", toJson(*Item.At)}});
  const double Clocks = Loop.Owner->Model.ClocksPerCycle;
  json::Object Conditions;
  for (const MemoryCondition C : MemoryConditions)
    Conditions[nameOf(C)] = Loop.Range[C] * Clocks;
  const auto [Low, High] = std::ranges::minmax(Loop.Range);
  return json::Object{
      {"start", toJson(Loop.line(0))},
      {"instructions", Loop.Body.size()},
      {"blocks", Loop.Blocks},
      {"cycles", Loop.cycles()},
      {"clocks", Loop.cycles() * Clocks},
      {"clocks_range", json::Array{Low * Clocks, High * Clocks}},
      {"clocks_by_memory", std::move(Conditions)},
      {"expert_mode", Loop.InExpertMode},
      {"matrix_cycles", Loop.MatrixCycles},
      {"idle_cycles", Loop.IdleCycles},
      {"matrix_efficiency", Loop.efficiency()},
      {"bound", json::Object{{"cycles", Loop.Bound.Cycles},
                             {"unit", Loop.Bound.Resource}}},
      {"stalls", std::move(Stalls)},
      {"advice", std::move(Changes)},
      {"caveats", json::Array(map_range(Loop.Caveats, printable))}};
}

} // namespace

json::Object toJson(const KernelReport &Report) {
  const Kernel &K = *Report.Subject;
  json::Array Hazards;
  for (const HazardReport &H : Report.Hazards)
    Hazards.push_back(json::Object{{"matrix", toJson(*H.Matrix)},
                                   {"instruction", toJson(*H.Victim)},
                                   {"missing_wait_states", H.Missing}});
  const auto WithMeasurement = [&](const LoopReport &Loop) -> json::Value {
    json::Object Fields = timingToJson(Loop);
    Fields["outermost"] = Loop.IsOutermost;
    Fields["trips"] = Loop.Trips;
    Fields["trips_known"] = Loop.HasKnownTrips;
    if (Report.Measured)
      Fields["measured"] = measurementToJson(Loop);
    return Fields;
  };
  json::Object Fields{
      {"name", printable(K.Name)},
      {"gpu", K.Model.Name},
      {"target", K.target()},
      {"clocks_per_cycle", K.Model.ClocksPerCycle},
      {"vector_registers", K.VectorRegisters},
      {"lds_bytes", Report.LdsBytes},
      {"scratch_bytes", K.ScratchBytes},
      {"waves", Report.Waves.waves()},
      {"minimum_gain", minimumGain(K.Model, Report.Waves)},
      {"loops", json::Array(map_range(Report.Loops, WithMeasurement))},
      {"nests", json::Array(map_range(Report.Nests, WithMeasurement))},
      {"hazards", std::move(Hazards)},
      {"untimed_instructions", K.Untimed.size()},
      {"caveats", json::Array(map_range(Report.Caveats, printable))}};
  if (Report.Whole) {
    json::Object Whole = timingToJson(*Report.Whole);
    Whole["cycles_outside_loops"] = Report.cyclesOutsideLoops();
    Fields["whole"] = std::move(Whole);
  }
  if (Report.Measured)
    Fields["trace"] = json::Object{
        {"path", printable(Report.Measured->TracePath)},
        {"notes", json::Array(map_range(Report.Measured->Notes, printable))}};
  return Fields;
}

json::Array skippedToJson(Builds All) {
  json::Array Skipped;
  for (const auto &[Index, B] : enumerate(All))
    for (const std::string &Reason : B.skipped())
      Skipped.push_back(
          json::Object{{"input", Index}, {"reason", printable(Reason)}});
  return Skipped;
}

void writeJson(Builds All, raw_ostream &OS) {
  // As a json::Value, one kernel may take megabytes.
  json::OStream Out(OS, /*IndentSize=*/1);
  Out.object([&] {
    Out.attribute("figures", "modelled");
    if (All.front().Fit)
      Out.attribute("fit", fitToJson(*All.front().Fit));
    Out.attributeArray("kernels", [&] {
      for (size_t Input = 0; Input < All.size(); ++Input)
        All[Input].forEachReport([&](const KernelReport &Report) {
          json::Object Fields = toJson(Report);
          Fields["input"] = Input;
          Out.value(std::move(Fields));
        });
    });
    Out.attribute("skipped", skippedToJson(All));
    if (const auto &Judged = All.back().Judged)
      Out.attribute("verdict", verdictToJson(*Judged));
    Out.attribute("version", FormatVersion);
  });
  OS << '\n';
}

} // namespace coexec
