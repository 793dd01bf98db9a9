//===- CompareCommand.cpp - coexec-tune compare ---------------------------===//

#include "Options.h"
#include "Views/Views.h"
#include "coexec/Support/Text.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr FileFormat ComparisonFormat = {"coexec-comparison", 1};
/// Runs to chart. More would be under two pixels apart.
constexpr size_t MaxHistory = 120;

const cl::sub InCompare(commands().Compare);
cl::opt<std::string> OldName(cl::Positional, InCompare, cl::init("last~1"),
                             cl::desc("[OLD-RUN"));
cl::opt<std::string> NewName(cl::Positional, InCompare, cl::init("last"),
                             cl::desc("[NEW-RUN]]"));
cl::opt<double>
    Threshold("threshold", InCompare, cl::init(2), cl::value_desc("percent"),
              cl::desc("The smallest change that counts (default: 2)"));
cl::opt<bool> Csv("csv", InCompare, cl::desc("Print CSV instead of a table"));
cl::opt<std::string> Page("html", InCompare, cl::value_desc("file"),
                          cl::desc("Also write a report with the history"));

StringRef unitOf(const Series &S) {
  return S.basis() == Basis::Measured ? "us" : "cycles per 100 of matrix work";
}

std::optional<double> percentOf(const Difference &D) {
  if (!D.Old || !D.New)
    return std::nullopt;
  return 100 * (D.New->Median / D.Old->Median - 1);
}

/// \p Bare leaves out the intervals, so that a spreadsheet gets plain numbers,
/// and keeps names whole.
Table tabulate(ArrayRef<Difference> All, bool Bare) {
  Table T{{"GPU", "Source", "Kernel", "Size", "Track", "Basis", "Unit", "Old",
           "New", "Change (%)", "Verdict"}};
  const auto Cell = [&](const Cost &C) {
    return !C ? "" : Bare ? formatNumber(C->Median) : describe(*C, 1);
  };
  for (const Difference &D : All) {
    const std::optional<double> Percent = percentOf(D);
    T.Rows.push_back({D.Of.Gpu, D.Of.Source,
                      Bare ? demangle(D.Of.Kernel) : D.Of.Kernel, D.Of.Size,
                      D.Of.Track, nameOf(D.Of.basis()).str(),
                      unitOf(D.Of).str(), Cell(D.Old), Cell(D.New),
                      Percent ? formatv("{0:F1}", *Percent).str() : "",
                      nameOf(D.Change).str()});
  }
  if (!Bare)
    keyByKernel(T);
  return T;
}

json::Value asJson(ArrayRef<Difference> All, const Run &Old, const Run &New) {
  json::Array Rows;
  for (const Difference &D : All)
    Rows.push_back(json::Object{{"gpu", D.Of.Gpu},
                                {"source", D.Of.Source},
                                {"kernel", D.Of.Kernel},
                                {"size", D.Of.Size},
                                {"conditions", D.Of.Conditions},
                                {"track", D.Of.Track},
                                {"basis", D.Of.basis()},
                                {"unit", unitOf(D.Of)},
                                {"old", D.Old},
                                {"new", D.New},
                                {"change_percent", percentOf(D)},
                                {"verdict", D.Change}});
  return ComparisonFormat.stamp(json::Object{
      {"old", Old.label()}, {"new", New.label()}, {"rows", std::move(Rows)}});
}

Costs readCosts(Store &Db, const RunGroup &R) {
  return costsOf(orExit(resultsOf(Db, R)));
}

/// Charts only the runs of the two toolchains that are being compared.
void writePage(Store &Db, std::vector<RunGroup> Runs, const Run &Old,
               const Run &New, const Costs &Latest,
               const Comparison &Compared) {
  erase_if(Runs, [&](const RunGroup &R) {
    return !is_contained({Old.ToolchainName, New.ToolchainName},
                         R.back().ToolchainName);
  });
  const ArrayRef<RunGroup> Recent = ArrayRef(Runs).take_back(MaxHistory);
  std::vector<Costs> History;
  for (const RunGroup &R : Recent)
    History.push_back(withSourcesOf(Latest, readCosts(Db, R)));
  saveOutput(Page, historyPage(Compared, Recent, History), "such a page",
             isHistoryPage);
}

} // namespace

int compareCommand() {
  if (!(Threshold >= 0))
    exitWithError("--threshold cannot be negative");
  const auto [Db, Runs] = storeFromOptions();
  const RunGroup &OldGroup = *orExit(pickRun(Runs, OldName));
  const RunGroup &NewGroup = *orExit(pickRun(Runs, NewName));
  const Run &Old = OldGroup.back(), &New = NewGroup.back();
  const Costs Latest = readCosts(*Db, NewGroup);
  const Costs Earlier = withSourcesOf(Latest, readCosts(*Db, OldGroup));
  Comparison Compared{Old.label() + " -> " + New.label(),
                      compareCosts(Earlier, Latest, Threshold / 100),
                      {}};
  const ArrayRef<Difference> All = Compared.Differences;
  if (all_of(All, [](const Difference &D) {
        return D.Change == CostChange::Added || D.Change == CostChange::Missing;
      }))
    exitWithError("the runs '" + Old.label() + "' and '" + New.label() +
                  "' have no kernel in common");
  Compared.Cells = tabulate(All, /*Bare=*/false);
  const size_t Bad = count_if(All, std::mem_fn(&Difference::isBad));
  if (Json) {
    outs() << formatv("{0:2}\n", asJson(All, Old, New));
  } else if (Csv) {
    tabulate(All, /*Bare=*/true).printCsv(outs());
  } else {
    outs() << printableLines(Compared.Title) << ". Less is better.\n\n";
    Compared.Cells.print(outs());
    outs() << "\nRegressed or broken: " << Bad << '\n';
  }
  if (!Page.empty())
    writePage(*Db, Runs, Old, New, Latest, Compared);
  return Bad == 0 ? 0 : 2;
}

} // namespace coexec::tune
