//===- StandingsView.cpp - The outcome of a run ---------------------------===//

#include "Views.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Serialize.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat StandingsFormat = {"coexec-standings", 1};

Table::Row rowStart(const Contest &C, const Entry &E, bool Everyone) {
  const Result &R = C.subject();
  return {R.Gpu, R.Source, demangle(R.Kernel),
          (Everyone && &E == &C.winner() ? "* " : "") + E.name().str()};
}

std::string noteOn(const Contest &C, const Entry &E) {
  if (const Result *Failed = E.failure())
    return (E.isDisqualified() ? "DISQUALIFIED: " : "") +
           nameOf(Failed->Answer.End).str();
  if (const Entry &Twin = C.original(E); &Twin != &E)
    return "same code as " + Twin.name().str();
  if (!E.Timings.empty())
    return "";
  if (!C.objectionTo(E).empty())
    return C.objectionTo(E).str();
  if (C.basis() == Basis::Measured)
    return "not shortlisted";
  if (!E.Built->Model)
    return "no model";
  return C.modelledGain(E) ? "" : "no matrix loop to model";
}

void addModelled(const Contest &C, const Entry &E, bool Everyone, Table &T) {
  Table::Row &Cells = T.Rows.emplace_back(rowStart(C, E, Everyone));
  if (const std::optional<double> Gain = C.modelledGain(E)) {
    const Figures &Old = *C.subject().Model, &New = *E.Built->Model;
    Cells.insert(
        Cells.end(),
        {formatv("{0:F0} -> {1:F0}", Old.Cycles, New.Cycles),
         formatv("{0:P0} -> {1:P0}", Old.efficiency(), New.efficiency()),
         formatv("{0} -> {1}", Old.Registers, New.Registers),
         formatv("{0:F2}", *Gain)});
  }
  Cells.resize(T.Header.size() - 1);
  Cells.push_back(noteOn(C, E));
}

void addMeasured(const Contest &C, const Entry &E, bool Everyone, Table &T) {
  const std::optional<double> Foreseen = C.modelledGain(E);
  const auto Finish = [&](Table::Row Cells, const std::string &Note) {
    Cells.resize(T.Header.size() - 2);
    Cells.push_back(Foreseen ? formatv("{0:F2}", *Foreseen).str() : "");
    Cells.push_back(Note);
    T.Rows.push_back(std::move(Cells));
  };
  if (E.Timings.empty())
    Finish(rowStart(C, E, Everyone), noteOn(C, E));
  for (const Result *R : E.Timings) {
    Table::Row Cells = rowStart(C, E, Everyone);
    Cells.push_back(R->Size);
    if (!R->isOk()) {
      Finish(Cells, noteOn(C, E));
      continue;
    }
    const Judgement J = judge(R->Answer);
    const bool IsStock = E.name() == Stock;
    Cells.insert(Cells.end(),
                 {describe(medianOf(R->Answer.Baseline), 1),
                  IsStock ? "" : describe(medianOf(R->Answer.Candidate), 1),
                  IsStock ? "" : describe(J.Speedup, 3),
                  formatv("{0:F3}", J.Control.Median)});
    Finish(Cells, IsStock && Everyone ? "" : nameOf(J.Is).str());
  }
}

json::Value entryAsJson(const Contest &C, const Entry &E) {
  json::Array Timings;
  for (const Result *R : E.Timings) {
    Timings.push_back(timingAsJson(R->Answer));
    json::Object &Fields = *Timings.back().getAsObject();
    Fields["size"] = printableLines(R->Size);
    Fields["device"] = printableLines(R->Device);
    Fields["method"] = R->Method;
  }
  const Reply &Ending = (E.failure() ? E.failure() : E.Built)->Answer;
  const Entry &Twin = C.original(E);
  return json::Object{{"name", printableLines(E.name())},
                      {"outcome", Ending.End},
                      {"detail", printableLines(Ending.Detail)},
                      {"same_as", &Twin == &E ? json::Value(nullptr)
                                              : printableLines(Twin.name())},
                      {"modelled", E.Built->Model},
                      {"modelled_gain", C.modelledGain(E)},
                      {"measured_gain", C.measuredGain(E)},
                      {"timings", std::move(Timings)}};
}

} // namespace

std::string describe(const Estimate &E, unsigned Digits) {
  const auto Rounded = [&](double Value) {
    std::string Text;
    raw_string_ostream OS(Text);
    write_double(OS, Value, FloatStyle::Fixed, Digits);
    return Text;
  };
  if (E.Low == E.High)
    return Rounded(E.Median);
  return Rounded(E.Median) + " (" + Rounded(E.Low) + " to " + Rounded(E.High) +
         ")";
}

void printStandings(ArrayRef<Contest> Contests, bool Everyone,
                    raw_ostream &OS) {
  const std::string Who = Everyone ? "Candidate" : "Winner";
  Table Modelled{{"GPU", "Source", "Kernel", Who, "Modelled cycles",
                  "Matrix unit busy", "Registers", "Modelled gain", "Note"}};
  Table Measured{{"GPU", "Source", "Kernel", Who, "Size", "Stock (us)",
                  Who + " (us)", "Speed-up", "A/A", "Modelled gain",
                  "Verdict"}};
  const Result *Timed = nullptr;
  for (const Contest &C : Contests) {
    for (const Entry &E : C.Entries) {
      if (!Everyone && &E != &C.winner() && !E.isDisqualified())
        continue;
      if (C.basis() == Basis::Modelled) {
        addModelled(C, E, Everyone, Modelled);
      } else {
        addMeasured(C, E, Everyone, Measured);
        Timed = C.stock().Timings.front();
      }
    }
  }
  if (Timed) {
    OS << printableLines("Measured on " + Timed->Device + ": " + Timed->Method)
       << ". Medians, with 99% intervals.\n\n";
    Measured.print(OS);
  }
  if (const ModelError Off = modelErrorOver(Contests); Off.Timings != 0)
    OS << formatv("\nModelled gains are off by {0:P1} on average and {1:P1} "
                  "at most, over {2} timings.\n",
                  Off.Mean, Off.Worst, Off.Timings);
  if (Modelled.Rows.empty())
    return;
  OS << (Timed ? "\n" : "") << "Modelled, not measured: stock -> "
     << StringRef(Who).lower()
     << ", for an iteration of the matrix loops. These are not speed-ups.\n\n";
  Modelled.print(OS);
}

json::Value timingAsJson(const Reply &Samples) {
  json::Object Fields{{"outcome", Samples.End},
                      {"detail", printableLines(Samples.Detail)}};
  if (Samples.End != Outcome::Ok)
    return Fields;
  const Judgement J = judge(Samples);
  Fields["stock_microseconds"] = medianOf(Samples.Baseline);
  Fields["control"] = J.Control;
  if (!Samples.Candidate.empty()) {
    Fields["microseconds"] = medianOf(Samples.Candidate);
    Fields["speedup"] = J.Speedup;
    Fields["verdict"] = J.Is;
  }
  return Fields;
}

json::Value standingsAsJson(ArrayRef<Contest> Contests) {
  json::Array Kernels;
  for (const Contest &C : Contests) {
    json::Array Candidates;
    for (const Entry &E : C.Entries)
      Candidates.push_back(entryAsJson(C, E));
    Kernels.push_back(
        json::Object{{"source", C.subject().Source},
                     {"name", printableLines(C.subject().Kernel)},
                     {"gpu", printableLines(C.subject().Gpu)},
                     {"basis", C.basis()},
                     {"winner", printableLines(C.winner().name())},
                     {"candidates", std::move(Candidates)}});
  }
  json::Object Top{{"kernels", std::move(Kernels)}};
  if (const ModelError Off = modelErrorOver(Contests); Off.Timings != 0)
    Top["model_error"] = Off;
  return StandingsFormat.stamp(std::move(Top));
}

} // namespace coexec::tune
