//===- Views.h - Ways to show a report --------------------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_VIEWS_H
#define COEXEC_ANALYZE_VIEWS_H

#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Analyze/Trace/Rebuild.h"
#include "coexec/Support/Text.h"
#include "coexec/Verify/Finding.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace coexec {

/// The kernels of one input file.
struct Build {
  std::string Path;
  std::unique_ptr<llvm::MemoryBuffer> File;
  KernelFile Read;
  /// One for each kernel: of the first, or with --verify of the second.
  std::vector<KernelReport> Reports;
  std::vector<std::vector<verify::Finding>> Findings;
  /// With --measured, the reports are of these kernels instead.
  std::vector<MeasuredKernel> Measured;
  std::optional<ModelFit> Fit;
  std::optional<ObjectVerdict>
      Judged; ///< With --judge, against the first build.

  std::vector<std::string> skipped() const {
    std::vector<std::string> All = Read.SkippedKernels;
    llvm::append_range(All, Read.SkippedGpus);
    return All;
  }
};
using Builds = llvm::ArrayRef<Build>;

void printSummary(const Build &B, llvm::raw_ostream &OS);
void printComparison(const Build &Old, const Build &New, llvm::raw_ostream &OS);
void printSkipped(const Build &B, llvm::raw_ostream &OS);
void printTimeline(const Build &B, llvm::raw_ostream &OS);
void writeJson(Builds All, llvm::raw_ostream &OS);
void writeTrace(Builds All, llvm::raw_ostream &OS);
void writePage(Builds All, llvm::raw_ostream &OS);

void printFindings(Builds All, llvm::raw_ostream &OS);
void writeFindingsJson(Builds All, llvm::raw_ostream &OS);

/// Leaves out the instructions of the loops in \p Shown.
void printMeasurement(const LoopReport &Loop, llvm::ArrayRef<LoopReport> Shown,
                      llvm::raw_ostream &OS);
void printFit(const ModelFit &Fit, llvm::StringRef Path, llvm::raw_ostream &OS);
llvm::json::Value measurementToJson(const LoopReport &Loop);
llvm::json::Value fitToJson(const ModelFit &Fit);

llvm::json::Object verdictToJson(const Verdict &Judged);
llvm::json::Array skippedToJson(Builds All);
llvm::json::Object toJson(const Listing &Line);
/// One entry of the JSON view's "kernels".
llvm::json::Object toJson(const KernelReport &Report);

/// Such as "the loop at line 12", or "the whole kernel".
std::string nameOf(const LoopReport &Loop);

/// With its parameters if that fits a line, and otherwise its tagged name.
std::string readableName(const Kernel &K);

/// The cause's label, except that a wave that waits for the matrix unit is
/// shown as such: the unit is busy then, so no cycles are lost.
llvm::StringRef stallLabel(const Blame &Stalled);

/// An interval of time in one lane of the trace or the page.
struct Slice {
  unsigned Lane = 0;
  Cycle Begin = 0;
  Cycle End = 0;
  unsigned Step = 0;
  std::optional<Blame> Stalled;
};

/// A lane for each unit, and then one for each wave.
struct Lanes {
  explicit Lanes(const LoopReport &Loop);

  std::vector<std::string> Names;
  std::vector<Slice> Slices;
};

} // namespace coexec

#endif // COEXEC_ANALYZE_VIEWS_H
