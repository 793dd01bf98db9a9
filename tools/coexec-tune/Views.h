//===- Views.h - What the commands print ------------------------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_VIEWS_H
#define COEXEC_TOOLS_TUNE_VIEWS_H

#include "Table.h"
#include "coexec/Tune/History.h"
#include "llvm/Support/JSON.h"

namespace coexec::tune {

/// Such as "12.3 (12.1 to 12.6)".
std::string describe(const Estimate &E, unsigned Digits);

/// The winners, or with \p Everyone each candidate.
void printStandings(llvm::ArrayRef<Contest> Contests, bool Everyone,
                    llvm::raw_ostream &OS);
llvm::json::Value standingsAsJson(llvm::ArrayRef<Contest> Contests);
llvm::json::Value timingAsJson(const Reply &Samples);

Table tabulate(llvm::ArrayRef<WholeRun> Runs);

struct Comparison {
  std::string Title;
  std::vector<Difference> Differences;
  Table Cells; ///< A row for each difference.
};

/// One self-contained page. \p History has the costs of each of \p Runs.
std::string historyPage(const Comparison &Compared,
                        llvm::ArrayRef<WholeRun> Runs,
                        llvm::ArrayRef<Costs> History);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_VIEWS_H
