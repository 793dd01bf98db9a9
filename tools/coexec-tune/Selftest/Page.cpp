//===- Page.cpp - A self-test's results, to print or to share -------------===//

#include "Page.h"
#include "../Views/Views.h"
#include "coexec/Model/ModelFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef Title = "# CoExec self-test\n";

struct Section {
  StringRef Heading;
  std::string Text;
  Table Cells = {};
};

/// A product's name has nothing that Markdown acts on, or that a path needs.
std::string nameIfPlain(StringRef Name) {
  const auto IsPlain = [](char C) {
    return isAlnum(C) || StringRef(" ()+-:").contains(C);
  };
  return !Name.empty() && all_of(Name, IsPlain) ? Name.str() : "unnamed";
}

std::string fixed(double Value, unsigned Digits) {
  std::string Text;
  raw_string_ostream OS(Text);
  write_double(OS, Value, FloatStyle::Fixed, Digits);
  return Text;
}

std::string describeFailure(StringRef Failure) {
  return ("FAILED: " + Failure).str();
}

Section setUp(const SelftestResults &R) {
  return {"Set-up",
          "",
          {{"GPU", "Target", "CUs", "LDS bytes", "L2 bytes", "Runtime",
            "CoExec", "LLVM"},
           {{nameIfPlain(R.Dev.Name), nameIfPlain(R.Dev.Target),
             itostr(R.Dev.ComputeUnits), itostr(R.Dev.LdsBytes),
             itostr(R.Dev.L2Bytes), R.Runtime, COEXEC_VERSION,
             LLVM_VERSION_STRING}}}};
}

Table::Row rowOf(const KernelResult &K) {
  const bool HasSpeedup = K.Timing && !K.IsSameCode;
  return {K.Kernel,
          K.Size,
          K.Model.str(),
          K.Microseconds ? fixed(K.Microseconds->Median, 1) : "",
          HasSpeedup ? describe(K.Timing->Speedup, 3) : "",
          K.ModelledGain ? fixed(*K.ModelledGain, 2) : "",
          HasSpeedup ? "right, " + nameOf(K.Timing->Change).str()
          : K.Timing ? "same code"
                     : describeFailure(K.Failure)};
}

Section kernels(const SelftestResults &R) {
  if (R.Kernels.empty())
    return {"Kernels", formatv("This installation has none for {0}, so no "
                               "scheduled code was checked.",
                               R.Model.Name)};
  Section S{"Kernels",
            "CoExec's build against stock's, whose outputs count as right. "
            "Measured: " +
                R.Method.describe() + ".",
            {{"Kernel", "Size", "Model", "Stock, us", "Measured speed-up",
              "Modelled gain", "Result"},
             {},
             /*KeyColumns=*/2}};
  for (const KernelResult &K : R.Kernels)
    S.Cells.Rows.push_back(rowOf(K));
  return S;
}

std::string measuredAndModelled(double Measured, double Modelled) {
  return fixed(Measured, 1) + " (" + fixed(Modelled, 1) + ")";
}

/// How many adds' time is saved by issuing them behind the matrix instruction.
std::string hiddenAdds(const BenchmarkResult &Add, const BenchmarkResult &Alone,
                       const BenchmarkResult &Overfilled) {
  if (!Add.Measured || !Alone.Measured || !Overfilled.Measured)
    return "";
  return measuredAndModelled(
      OverfillingAdds - (Overfilled.Measured->Median - Alone.Measured->Median) /
                            Add.Measured->Median,
      OverfillingAdds - (Overfilled.Modelled - Alone.Modelled) / Add.Modelled);
}

Table::Row matrixRow(const BenchmarkResult &Add,
                     ArrayRef<BenchmarkResult> Patterns) {
  Table::Row Row = {Patterns.front().Of.Name};
  std::string Result = any_of(Patterns, std::mem_fn(&BenchmarkResult::differs))
                           ? "differs"
                           : "agrees";
  for (const BenchmarkResult &P : Patterns) {
    Row.push_back(
        P.Measured ? measuredAndModelled(P.Measured->Median, P.Modelled) : "");
    if (!P.Failure.empty())
      Result = describeFailure(P.Failure);
  }
  Row.push_back(hiddenAdds(Add, Patterns.front(), Patterns.back()));
  Row.push_back(Result);
  return Row;
}

Section matrixInstructions(ArrayRef<BenchmarkResult> All) {
  Section S{
      "Matrix instructions",
      "Measured clocks for each, with the built-in model's in brackets. "
      "A model file cannot change these.",
      {{"Instruction", "Independent", "Chained", "Slots filled",
        formatv("With {0} adds", OverfillingAdds), "Adds hidden", "Result"},
       {},
       /*KeyColumns=*/1}};
  for (const auto &[Index, First] : enumerate(All))
    if (First.Of.Matrix == MatrixPattern::Independent)
      S.Cells.Rows.push_back(
          matrixRow(All.front(), All.slice(Index, MatrixPatternCount)));
  return S;
}

std::string resultOf(const BenchmarkResult &B, const SelftestResults &R) {
  if (!B.Failure.empty())
    return describeFailure(B.Failure);
  if (!B.differs())
    return "agrees";
  if (!B.Of.Fits || !R.Benchmarks.Fitted)
    return "differs";
  const ModelConstant &C = modelConstant(B.Of.Fits->Name);
  if (const int Fitted = C.of(*R.Benchmarks.Fitted); Fitted != C.of(R.Model))
    return formatv("fitted, from {0} to {1}", C.of(R.Model), Fitted);
  return B.Of.IsLowerBound ? "kept, since it is for a busy GPU"
                           : "kept, since files hold whole numbers";
}

Section constants(const SelftestResults &R) {
  Section S{"Constants",
            "Clocks for each pattern, and for each wave on a SIMD.",
            {{"Pattern", "Constant", "Measured", "Modelled", "Result"},
             {},
             /*KeyColumns=*/1}};
  for (const BenchmarkResult &B : R.Benchmarks.Results)
    if (!B.Of.Matrix)
      S.Cells.Rows.push_back({B.Of.Name, B.Of.Fits ? B.Of.Fits->Name.str() : "",
                              B.Measured ? describe(*B.Measured, 1) : "",
                              fixed(B.Modelled, 1), resultOf(B, R)});
  return S;
}

std::vector<Section> sectionsOf(const SelftestResults &R) {
  std::vector<Section> All = {setUp(R), kernels(R)};
  if (!R.Benchmarks.Results.empty())
    All.insert(All.end(),
               {matrixInstructions(R.Benchmarks.Results), constants(R)});
  return All;
}

std::string summaryOf(const SelftestResults &R) {
  const unsigned Failed = R.failedChecks();
  if (Failed == 0)
    return "Every check passed.";
  std::string Summary = counted(Failed, "check") + " failed.";
  if (!R.Benchmarks.Fitted)
    Summary += " Nothing was fitted: " + R.Benchmarks.Failure + ".";
  return Summary;
}

void printMarkdown(const Table &T, raw_ostream &OS) {
  const auto PrintRow = [&](const Table::Row &Row) {
    OS << "| " << join(Row, " | ") << " |\n";
  };
  PrintRow(T.Header);
  PrintRow(Table::Row(T.Header.size(), "---"));
  for_each(T.Rows, PrintRow);
}

} // namespace

unsigned SelftestResults::failedChecks() const {
  const auto HasFailed = [](const auto &R) { return !R.Failure.empty(); };
  return count_if(Kernels, HasFailed) +
         count_if(Benchmarks.Results, HasFailed) + HasFailed(Benchmarks);
}

std::string selftestPage(const SelftestResults &Results) {
  std::string Page;
  raw_string_ostream OS(Page);
  OS << Title << '\n' << summaryOf(Results) << '\n';
  for (const Section &S : sectionsOf(Results)) {
    OS << "\n## " << S.Heading << '\n';
    if (!S.Text.empty())
      OS << '\n' << S.Text << '\n';
    if (!S.Cells.Rows.empty())
      printMarkdown(S.Cells, OS << '\n');
  }
  if (Results.Benchmarks.Fitted)
    OS << "\n## Model file\n\n```json\n"
       << formatModelFile(*Results.Benchmarks.Fitted) << "```\n";
  return Page;
}

bool isSelftestPage(StringRef Text) { return Text.starts_with(Title); }

void printSelftest(const SelftestResults &Results, raw_ostream &OS) {
  for (const Section &S : sectionsOf(Results)) {
    OS << S.Heading << (S.Text.empty() ? "" : ". ") << S.Text << '\n';
    if (!S.Cells.Rows.empty())
      S.Cells.print(OS);
    OS << '\n';
  }
  OS << summaryOf(Results) << '\n';
}

} // namespace coexec::tune
