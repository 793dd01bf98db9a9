//===- StandingsView.cpp - A run's winners, as tables and JSON ------------===//

#include "Views.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Compile/KernelCode.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat StandingsFormat = {"coexec-standings", 1};

constexpr size_t ShareColumn = 3;

Table::Row rowStart(const KernelResults &K, const CandidateResults &Cand,
                    bool ShowAll) {
  const Result &R = K.baseline();
  return {R.Gpu, R.Source, R.Kernel,
          /*Share=*/"",
          (ShowAll && &Cand == &K.winner() ? "* " : "") + Cand.name().str()};
}

std::string launchesCell(const Result &R) {
  return R.Launches ? utostr(*R.Launches) : "";
}

/// What the verifier and the other checks make of it.
std::string remarkOn(const KernelResults &K, const CandidateResults &Cand) {
  if (Cand.verdict().IsUnsafe)
    return "cannot win: " + Cand.verdict().Objection;
  if (Cand.Compile->isOk() && K.lacksComparison(Cand))
    return "cannot win: it ignores sched_barrier, and no GPU has compared its "
           "results";
  if (Cand.losesUnchecked())
    return "cannot win unless it is checked in full, since " +
           Cand.verdict().Cost;
  if (!Cand.verdict().Mended.empty())
    return "mends a violation of stock's";
  const ArrayRef<VerifierViolation> Own = Cand.Compile->violations();
  return Own.empty() ? "" : "the verifier rejects it, since " + Own[0].Text;
}

std::string joinClauses(ArrayRef<StringRef> Clauses) {
  SmallVector<StringRef> Said(Clauses);
  erase(Said, "");
  return join(Said, "; ");
}

/// Adds what the other routes' verdicts say of the proof.
std::string withProof(StringRef Note, const CandidateResults &Cand) {
  const Result &R = *Cand.Compile;
  if (Cand.failure() || Cand.verdict().IsUnsafe)
    return Note.str();
  return joinClauses(
      {Note, R.IsProven == true ? "the proof holds" : "",
       R.HasDroppedPlan == true
           ? "a faster plan was dropped, since it could not be proven"
           : ""});
}

std::string standingOf(const KernelResults &K, const CandidateResults &Cand) {
  if (const Result *Failed = Cand.failure())
    return (Cand.isDisqualified() ? "DISQUALIFIED: " : "") +
           nameOf(Failed->Reply.Status).str();
  if (const CandidateResults &Same = K.firstWithSameCode(Cand); &Same != &Cand)
    return "same code as " + Same.name().str();
  if (std::string Remark = remarkOn(K, Cand); !Remark.empty())
    return Remark;
  if (Cand.Compile->Reply.Detail == OptsOut)
    return OptsOut.str();
  if (!Cand.Timings.empty())
    return "";
  if (!Cand.verdict().Cost.empty())
    return Cand.verdict().Cost;
  if (K.basis() == Basis::Measured)
    return "not shortlisted";
  if (!Cand.Compile->Model)
    return "no model";
  if (Cand.Compile->Model->efficiency() == 0)
    return "no matrix work";
  return Cand.name() == Stock ? "" : Cand.verdict().Objection;
}

std::string noteOn(const KernelResults &K, const CandidateResults &Cand) {
  const std::string Note = standingOf(K, Cand);
  return &K.firstWithSameCode(Cand) == &Cand ? withProof(Note, Cand) : Note;
}

/// For the same matrix work, since a loop may have been unrolled.
std::string cyclesCell(double Old, double OldWork, double New, double NewWork) {
  if (OldWork == 0 || NewWork == 0)
    return "";
  return formatv("{0:F0} -> {1:F0}", Old, New * OldWork / NewWork);
}

void addModelled(const KernelResults &K, const CandidateResults &Cand,
                 bool ShowAll, Table &T) {
  Table::Row &Cells = T.Rows.emplace_back(rowStart(K, Cand, ShowAll));
  Cells.push_back(launchesCell(K.baseline()));
  const std::optional<ModelFigures> &Old = K.baseline().Model,
                                    &New = Cand.Compile->Model;
  if (const std::optional<double> Gain = Cand.verdict().Gain;
      Gain && Old && New && Old->efficiency() > 0)
    Cells.insert(
        Cells.end(),
        {cyclesCell(Old->KernelCycles.value_or(0),
                    Old->KernelMatrixCycles.value_or(0),
                    New->KernelCycles.value_or(0),
                    New->KernelMatrixCycles.value_or(0)),
         cyclesCell(Old->Cycles, Old->MatrixCycles, New->Cycles,
                    New->MatrixCycles),
         formatv("{0:P0} -> {1:P0}", Old->efficiency(), New->efficiency()),
         formatv("{0} -> {1}", Old->Registers, New->Registers),
         formatv("{0:F2}", *Gain)});
  Cells.resize(T.Header.size() - 1);
  Cells.push_back(noteOn(K, Cand));
}

void addMeasured(const KernelResults &K, const CandidateResults &Cand,
                 bool ShowAll, Table &T) {
  const std::optional<double> Predicted = Cand.verdict().Gain;
  const auto Finish = [&](Table::Row Cells, const std::string &Note) {
    Cells.resize(T.Header.size() - 2);
    Cells.push_back(Predicted ? formatv("{0:F2}", *Predicted).str() : "");
    Cells.push_back(Note);
    T.Rows.push_back(std::move(Cells));
  };
  if (Cand.Timings.empty())
    Finish(rowStart(K, Cand, ShowAll), noteOn(K, Cand));
  for (const Result *R : Cand.Timings) {
    Table::Row Cells = rowStart(K, Cand, ShowAll);
    Cells.insert(Cells.end(), {R->Size, launchesCell(*R)});
    if (!R->isOk()) {
      Finish(Cells, noteOn(K, Cand));
      continue;
    }
    const TimingComparison J = compareTimings(R->Reply);
    const bool IsStock = Cand.name() == Stock;
    Cells.insert(Cells.end(),
                 {describe(medianOf(R->Reply.Baseline), 1),
                  IsStock ? "" : describe(medianOf(R->Reply.Candidate), 1),
                  IsStock ? "" : describe(J.Speedup, 3),
                  formatv("{0:F3}", J.Control.Median)});
    const std::string Change = IsStock && ShowAll ? "" : nameOf(J.Change).str();
    Finish(Cells,
           withProof(joinClauses({Change, R->Reply.Uncompared.value_or(""),
                                  remarkOn(K, Cand)}),
                     Cand));
  }
}

json::Value entryAsJson(const KernelResults &K, const CandidateResults &Cand) {
  json::Array Timings;
  for (const Result *R : Cand.Timings) {
    Timings.push_back(timingAsJson(R->Reply));
    json::Object &Fields = *Timings.back().getAsObject();
    Fields["size"] = printable(R->Size);
    Fields["device"] = printable(R->Device);
    Fields["method"] = R->Method;
    if (R->Launches)
      Fields["launches"] = *R->Launches;
  }
  const JobReply &Ending =
      (Cand.failure() ? Cand.failure() : Cand.Compile)->Reply;
  const CandidateResults &Same = K.firstWithSameCode(Cand);
  json::Value Violations = nullptr;
  if (Cand.Compile->isVerified())
    Violations = json::Array(
        map_range(Cand.Compile->violations(), [](const VerifierViolation &V) {
          return printable(V.Text);
        }));
  return json::Object{
      {"name", printable(Cand.name())},
      {"note", printable(noteOn(K, Cand))},
      {"violations", std::move(Violations)},
      {"proven", Cand.Compile->IsProven == true},
      {"outcome", Ending.Status},
      {"detail", printableLines(Ending.Detail)},
      {"same_as",
       &Same == &Cand ? json::Value(nullptr) : printable(Same.name())},
      {"modelled", Cand.Compile->Model},
      {"modelled_gain", Cand.verdict().Gain},
      {"objection", Cand.name() == Stock || Cand.verdict().Objection.empty()
                        ? json::Value(nullptr)
                        : printable(Cand.verdict().Objection)},
      {"measured_gain", K.measuredGain(Cand)},
      {"timings", std::move(Timings)}};
}

void printRecordedTime(ArrayRef<KernelResults> Kernels, raw_ostream &OS) {
  double Before = 0, After = 0;
  for (const KernelResults &K : Kernels) {
    if (K.basis() != Basis::Measured)
      continue;
    const double Milliseconds = recordedCost(K).value_or(0) / 1000;
    Before += Milliseconds;
    After += Milliseconds / K.measuredGain(K.winner()).value_or(1);
  }
  if (Before > 0)
    OS << formatv(
        "\nAt these times, the program's launches of these kernels "
        "take {0:F3} ms with stock, and {1:F3} ms with the winners.\n",
        Before, After);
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

void keyByKernel(Table &T) {
  constexpr size_t KernelColumn = 2;
  std::vector<std::string> Symbols;
  Symbols.reserve(T.Rows.size());
  for (const Table::Row &Cells : T.Rows)
    Symbols.push_back(Cells[KernelColumn]);
  const ShortNames Names = shortNamesOf(Symbols);
  for (Table::Row &Cells : T.Rows)
    Cells[KernelColumn] = Names.at(Cells[KernelColumn]);
  T.KeyColumns = KernelColumn + 1;
}

void printStandings(ArrayRef<KernelResults> Kernels, bool ShowAll,
                    raw_ostream &OS) {
  const std::string Heading = ShowAll ? "Candidate" : "Winner";
  Table Modelled{{"GPU", "Source", "Kernel", "Share", Heading, "Launches",
                  "Kernel cycles", "Loop cycles", "Matrix unit busy",
                  "Registers", "Gain", "Note"}};
  Table Measured{{"GPU", "Source", "Kernel", "Share", Heading, "Size",
                  "Launches", "Stock (us)", Heading + " (us)", "Speed-up",
                  "A/A", "Modelled gain", "Verdict"}};
  const Result *FirstTiming = nullptr;
  for (const KernelResults &K : Kernels) {
    Table &T = K.basis() == Basis::Modelled ? Modelled : Measured;
    const size_t FirstRow = T.Rows.size();
    for (const CandidateResults &Cand : K.Candidates) {
      if (!ShowAll && &Cand != &K.winner() && !Cand.isDisqualified() &&
          !Cand.verdict().IsUnsafe)
        continue;
      if (K.basis() == Basis::Modelled) {
        addModelled(K, Cand, ShowAll, T);
      } else {
        addMeasured(K, Cand, ShowAll, T);
        FirstTiming = K.stock().Timings.front();
      }
    }
    if (const std::optional<double> Share = shareOf(K, Kernels))
      T.Rows[FirstRow][ShareColumn] = formatv("{0:P1}", *Share);
  }
  for (Table *T : {&Modelled, &Measured})
    keyByKernel(*T);
  if (FirstTiming) {
    OS << printable("Measured on " + FirstTiming->Device + ": " +
                    FirstTiming->Method)
       << ". Medians, with 99% intervals.\n\n";
    Measured.print(OS);
    printRecordedTime(Kernels, OS);
  }
  if (const ModelError Off = modelErrorOver(Kernels); Off.Timings != 0)
    OS << formatv("\nModelled gains are off by {0:P1} on average and {1:P1} "
                  "at most, over {2} timings.\n",
                  Off.Mean, Off.Worst, Off.Timings);
  if (Modelled.Rows.empty())
    return;
  OS << (FirstTiming ? "\n" : "") << "Modelled, not measured: stock -> "
     << StringRef(Heading).lower()
     << ". A loop's cycles are for one "
        "iteration.\nGains are for the whole kernel, and are not "
        "speed-ups.\n\n";
  Modelled.print(OS);
}

json::Value timingAsJson(const JobReply &Samples) {
  json::Object Fields{{"outcome", Samples.Status},
                      {"detail", printableLines(Samples.Detail)}};
  if (Samples.Status != JobStatus::Ok)
    return Fields;
  const TimingComparison J = compareTimings(Samples);
  Fields["stock_microseconds"] = medianOf(Samples.Baseline);
  Fields["control"] = J.Control;
  if (Samples.Uncompared)
    Fields["uncompared"] = printable(*Samples.Uncompared);
  if (!Samples.Candidate.empty()) {
    Fields["microseconds"] = medianOf(Samples.Candidate);
    Fields["speedup"] = J.Speedup;
    Fields["verdict"] = J.Change;
  }
  return Fields;
}

json::Value standingsAsJson(ArrayRef<KernelResults> Kernels) {
  json::Array List;
  for (const KernelResults &K : Kernels) {
    json::Array Candidates;
    for (const CandidateResults &Cand : K.Candidates)
      Candidates.push_back(entryAsJson(K, Cand));
    List.push_back(json::Object{{"source", K.baseline().Source},
                                {"name", printable(K.baseline().Kernel)},
                                {"gpu", printable(K.baseline().Gpu)},
                                {"basis", K.basis()},
                                {"winner", printable(K.winner().name())},
                                {"candidates", std::move(Candidates)}});
    if (const std::optional<uint64_t> Launches = K.baseline().Launches) {
      json::Object &Fields = *List.back().getAsObject();
      Fields["launches"] = *Launches;
      Fields["share"] = shareOf(K, Kernels);
    }
  }
  json::Object Top{{"kernels", std::move(List)}};
  if (const ModelError Off = modelErrorOver(Kernels); Off.Timings != 0)
    Top["model_error"] = Off;
  return StandingsFormat.stamp(std::move(Top));
}

} // namespace coexec::tune
