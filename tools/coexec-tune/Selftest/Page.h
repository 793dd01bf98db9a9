//===- Page.h - A self-test's results, to print or to share -----*- C++ -*-===//
//
// The page is made only of figures, our own words, and the names that HIP gives
// the kind of GPU. No message of HIP, the compiler or the system reaches it,
// since those may hold paths, addresses and names.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_PAGE_H
#define COEXEC_TOOLS_TUNE_SELFTEST_PAGE_H

#include "Calibration.h"
#include "ShippedKernels.h"

namespace coexec::tune {

struct SelftestResults {
  const Gpu &Model;
  Device Dev;
  std::string Runtime;
  TimingMethod Method;
  Calibration Benchmarks = {};
  std::vector<KernelResult> Kernels = {};

  unsigned failedChecks() const;
};

/// In Markdown.
std::string selftestPage(const SelftestResults &Results);
bool isSelftestPage(llvm::StringRef Text);

/// The same for a terminal.
void printSelftest(const SelftestResults &Results, llvm::raw_ostream &OS);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_PAGE_H
