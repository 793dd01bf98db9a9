//===- Views.h - What the commands print ------------------------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_VIEWS_H
#define COEXEC_TOOLS_TUNE_VIEWS_H

#include "Table.h"
#include "coexec/Tune/Run/History.h"
#include "llvm/Support/JSON.h"

namespace coexec::tune {

/// Such as "12.3 (12.1 to 12.6)".
std::string describe(const Estimate &E, unsigned Digits);

/// For a table whose columns start with a GPU, a source and a symbol. Makes
/// those its keys, and shortens the symbols.
void keyByKernel(Table &T);

/// Prints the winners and any disqualified candidates, or with \p ShowAll every
/// candidate.
void printStandings(llvm::ArrayRef<KernelResults> Kernels, bool ShowAll,
                    llvm::raw_ostream &OS);
llvm::json::Value standingsAsJson(llvm::ArrayRef<KernelResults> Kernels);
llvm::json::Value timingAsJson(const JobReply &Samples);

Table tabulate(llvm::ArrayRef<RunGroup> Runs);

struct Comparison {
  std::string Title;
  std::vector<Difference> Differences;
  Table Cells; ///< A row for each difference.
};

/// One self-contained page. \p History has the costs of each of \p Runs.
std::string historyPage(const Comparison &Compared,
                        llvm::ArrayRef<RunGroup> Runs,
                        llvm::ArrayRef<Costs> History);
bool isHistoryPage(llvm::StringRef Text);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_VIEWS_H
