//===- Table.h - Rows of text -----------------------------------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_TABLE_H
#define COEXEC_TOOLS_TUNE_TABLE_H

#include "llvm/Support/raw_ostream.h"
#include <vector>

namespace coexec::tune {

struct Table {
  using Row = std::vector<std::string>;

  Row Header;
  std::vector<Row> Rows = {};
  /// How many of the first columns say what a row is about.
  size_t KeyColumns = 0;

  /// Aligned, without the columns that are empty. Where that is wider than the
  /// terminal, the keys become headings, and at worst each row a list of
  /// fields.
  void print(llvm::raw_ostream &OS) const;
  /// Quotes any cell that a spreadsheet would run as a formula.
  void printCsv(llvm::raw_ostream &OS) const;
};

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_TABLE_H
