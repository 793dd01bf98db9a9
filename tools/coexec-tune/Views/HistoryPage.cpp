//===- HistoryPage.cpp - A comparison, with each row's history ------------===//

#include "Views.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr StringRef Head = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><title>coexec-tune compare</title>
<style>
:root { color-scheme: light dark; font: 14px system-ui, sans-serif }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 2px 10px; text-align: left; border-bottom: 1px solid #8884 }
.regressed, .broken { background: #e332 } .improved { background: #2b52 }
svg { display: block } polyline { fill: none; stroke: var(--ink) }
circle { fill: var(--ink) } .ink0 { --ink: #27c } .ink1 { --ink: #d70 }
span { color: var(--ink) }
</style>
)";

std::string escaped(StringRef Text) {
  std::string Safe;
  raw_string_ostream OS(Safe);
  printHTMLEscaped(printableLines(Text), OS);
  return Safe;
}

void printCells(const Table::Row &Cells, StringRef Tag, raw_ostream &OS) {
  for (const std::string &Cell : Cells)
    OS << formatv("<{0}>{1}</{0}>", Tag, escaped(Cell));
}

/// Draws the cost over the runs, with one line for each toolchain.
void printChart(const Series &Of, ArrayRef<RunGroup> Runs,
                ArrayRef<Costs> History, ArrayRef<StringRef> Toolchains,
                raw_ostream &OS) {
  constexpr double Width = 240, Height = 36, Margin = 4; // In pixels.
  // The axis spans at least 10%, so that noise does not look like a trend.
  constexpr double LeastRange = 1.1;
  std::vector<std::pair<size_t, double>> Points;
  for (const auto &[Index, Known] : enumerate(History))
    if (const auto Found = Known.find(Of);
        Found != Known.end() && Found->second)
      Points.emplace_back(Index, Found->second->Median);
  if (Points.empty())
    return;
  const double Least = *min_element(make_second_range(Points));
  const double Most =
      std::max(*max_element(make_second_range(Points)), Least * LeastRange);
  const double Step = (Width - 2 * Margin) /
                      std::max(1.0, static_cast<double>(History.size()) - 1);
  OS << formatv(R"(<svg width="{0:F0}" height="{1:F0}">)", Width, Height);
  for (const auto &[Colour, Toolchain] : enumerate(Toolchains)) {
    std::string Line;
    OS << formatv(R"(<g class="ink{0}">)", Colour);
    for (const auto &[Index, Value] : Points) {
      const Run &R = Runs[Index].back();
      if (R.ToolchainName != Toolchain)
        continue;
      const double X = Margin + Step * static_cast<double>(Index);
      const double Y =
          Margin + (Height - 2 * Margin) * (Most - Value) / (Most - Least);
      Line += formatv("{0:F1},{1:F1} ", X, Y);
      OS << formatv(R"(<circle cx="{0:F1}" cy="{1:F1}" r="2.5">)"
                    "<title>{2}: {3:F1}</title></circle>",
                    X, Y, escaped(R.label()), Value);
    }
    OS << formatv(R"(<polyline points="{0}"/></g>)", Line);
  }
  OS << "</svg>";
}

} // namespace

bool isHistoryPage(StringRef Text) {
  return Text.starts_with(Head.split("</title>").first);
}

std::string historyPage(const Comparison &Compared, ArrayRef<RunGroup> Runs,
                        ArrayRef<Costs> History) {
  std::string Page;
  raw_string_ostream OS(Page);
  OS << Head << "<h1>" << escaped(Compared.Title) << "</h1>\n"
     << "<p>Less is better. Modelled figures are not speed-ups. Toolchains:";
  std::vector<StringRef> Toolchains;
  for (const RunGroup &R : Runs) {
    if (is_contained(Toolchains, R.back().ToolchainName))
      continue;
    OS << formatv(R"( <span class="ink{0}">{1}</span>)", Toolchains.size(),
                  escaped(R.back().ToolchainName));
    Toolchains.emplace_back(R.back().ToolchainName);
  }
  OS << "</p>\n<table><tr>";
  printCells(Compared.Cells.Header, "th", OS);
  OS << "<th>History</th></tr>\n";
  for (const auto &[D, Cells] :
       zip_equal(Compared.Differences, Compared.Cells.Rows)) {
    OS << formatv(R"(<tr class="{0}">)", nameOf(D.Change));
    printCells(Cells, "td", OS);
    OS << "<td>";
    printChart(D.Of, Runs, History, Toolchains, OS);
    OS << "</td></tr>\n";
  }
  const Table Listed = tabulate(Runs);
  OS << "</table>\n<h2>Runs</h2>\n<table><tr>";
  printCells(Listed.Header, "th", OS);
  for (const Table::Row &Cells : reverse(Listed.Rows)) {
    OS << "</tr>\n<tr>";
    printCells(Cells, "td", OS);
  }
  OS << "</tr></table></html>\n";
  return Page;
}

} // namespace coexec::tune
