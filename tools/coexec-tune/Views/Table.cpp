//===- Table.cpp - Rows of text -------------------------------------------===//

#include "Table.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string oneLine(StringRef Cell) {
  std::string Text = printableLines(Cell);
  std::replace(Text.begin(), Text.end(), '\n', ' ');
  return Text;
}

size_t widthOf(StringRef Cell) {
  const int Width = sys::unicode::columnWidthUTF8(oneLine(Cell));
  return Width < 0 ? Cell.size() : Width;
}

std::string csvCell(StringRef Cell) {
  std::string Text = oneLine(Cell);
  if (double Number = 0; StringRef(Text).ltrim().find_first_of("=+-@") == 0 &&
                         !to_float(Text, Number))
    Text.insert(0, "'");
  if (Text.find_first_of(",;\"") == std::string::npos)
    return Text;
  return '"' + join(split(Text, '"'), "\"\"") + '"';
}

constexpr size_t Gap = 2;

/// Output that goes to a file or a pipe ends up in a wide window.
size_t terminalWidth() {
  constexpr size_t Assumed = 120;
  size_t Width = sys::Process::StandardOutColumns();
  if (const std::optional<std::string> Given = sys::Process::GetEnv("COLUMNS"))
    to_integer(*Given, Width);
  return Width == 0 ? Assumed : Width;
}

void printAligned(ArrayRef<std::string> Cells, ArrayRef<size_t> Widths,
                  size_t Indent, raw_ostream &OS) {
  std::string Line(Indent, ' ');
  for (const auto &[Width, Cell] : zip(Widths, Cells))
    if (Width != 0)
      Line += oneLine(Cell) + std::string(Width + Gap - widthOf(Cell), ' ');
  OS << StringRef(Line).rtrim() << '\n';
}

/// Fills lines with \p Items, and indents those after the first further.
void printFilled(ArrayRef<std::string> Items, size_t Indent, size_t Width,
                 raw_ostream &OS) {
  std::string Line;
  for (const std::string &Item : Items) {
    if (Item.empty())
      continue;
    if (Line.empty()) {
      Line.assign(Indent, ' ');
    } else {
      if (widthOf(Line) + Gap + widthOf(Item) > Width)
        OS << std::exchange(Line, std::string(Indent, ' ')) << '\n';
      Line.append(Gap, ' ');
    }
    Line += oneLine(Item);
  }
  OS << Line << '\n';
}

std::vector<std::string> asFields(ArrayRef<std::string> Titles,
                                  ArrayRef<std::string> Cells) {
  std::vector<std::string> Fields;
  for (const auto &[Title, Cell] : zip(Titles, Cells))
    Fields.push_back(Cell.empty() ? "" : join_items(": ", Title, Cell));
  return Fields;
}

} // namespace

void Table::print(raw_ostream &OS) const {
  std::vector<size_t> Widths(Header.size());
  for (const Row &Cells : Rows)
    for (const auto &[Width, Cell, Title] : zip(Widths, Cells, Header))
      if (!Cell.empty())
        Width = std::max({Width, widthOf(Cell), Title.size()});
  const size_t Limit =
      KeyColumns == 0 && !OS.is_displayed() ? SIZE_MAX : terminalWidth();
  const auto FitsWithout = [&](size_t Lifted) {
    size_t Total = Lifted == 0 ? 0 : Gap;
    for (const size_t Width : drop_begin(Widths, Lifted))
      Total += Width == 0 ? 0 : Width + Gap;
    return Total < Gap || Total - Gap <= Limit;
  };
  size_t Lifted = 0;
  while (Lifted < KeyColumns && !FitsWithout(Lifted))
    ++Lifted;
  const bool IsAligned = FitsWithout(Lifted);
  const size_t Indent = Lifted == 0 ? 0 : Gap;
  const auto Rest = [&](const auto &All) {
    return ArrayRef(All).drop_front(Lifted);
  };
  if (IsAligned)
    printAligned(Rest(Header), Rest(Widths), Indent, OS);
  ArrayRef<std::string> Heading;
  for (const ArrayRef<std::string> Cells : Rows) {
    if (std::exchange(Heading, Cells.take_front(Lifted)) !=
        Cells.take_front(Lifted))
      printFilled(Heading, 0, Limit, OS);
    if (IsAligned)
      printAligned(Rest(Cells), Rest(Widths), Indent, OS);
    else
      printFilled(asFields(Rest(Header), Rest(Cells)), Indent, Limit, OS);
  }
}

void Table::printCsv(raw_ostream &OS) const {
  OS << join(map_range(Header, csvCell), ",") << '\n';
  for (const Row &Cells : Rows)
    OS << join(map_range(Cells, csvCell), ",") << '\n';
}

} // namespace coexec::tune
