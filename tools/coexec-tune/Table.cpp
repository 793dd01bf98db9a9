//===- Table.cpp - Rows of text -------------------------------------------===//

#include "Table.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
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

} // namespace

void Table::print(raw_ostream &OS) const {
  std::vector<size_t> Widths(Header.size());
  for (const Row &Cells : Rows)
    for (const auto &[Width, Cell, Title] : zip(Widths, Cells, Header))
      if (!Cell.empty())
        Width = std::max({Width, widthOf(Cell), Title.size()});
  const auto Print = [&](const Row &Cells) {
    std::string Line;
    for (const auto &[Width, Cell] : zip(Widths, Cells))
      if (Width != 0)
        Line += oneLine(Cell) + std::string(Width + 2 - widthOf(Cell), ' ');
    OS << StringRef(Line).rtrim() << '\n';
  };
  Print(Header);
  for_each(Rows, Print);
}

void Table::printCsv(raw_ostream &OS) const {
  OS << join(map_range(Header, csvCell), ",") << '\n';
  for (const Row &Cells : Rows)
    OS << join(map_range(Cells, csvCell), ",") << '\n';
}

} // namespace coexec::tune
