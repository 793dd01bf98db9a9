//===- Views.h - Ways to show a report --------------------------*- C++ -*-===//

#ifndef COEXEC_ANALYZE_VIEWS_H
#define COEXEC_ANALYZE_VIEWS_H

#include "Build.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/JSON.h"

namespace coexec {

void printSummary(const Build &B, llvm::raw_ostream &OS);
void printComparison(const Build &Old, const Build &New, llvm::raw_ostream &OS);
void printSkipped(const Build &B, llvm::raw_ostream &OS);
void printTimeline(const Build &B, llvm::raw_ostream &OS);
void writeJson(Builds All, llvm::raw_ostream &OS);
void writeTrace(Builds All, llvm::raw_ostream &OS);
void writePage(Builds All, llvm::raw_ostream &OS);

/// These two verify each kernel, and return whether all are free of violations.
bool printFindings(Builds All, llvm::raw_ostream &OS);
bool writeFindingsJson(Builds All, llvm::raw_ostream &OS);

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

/// What the causes of its idle cycles are listed under.
llvm::StringRef idleLabel(const LoopReport &Loop);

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
  Lanes(const KernelReport &Report, const LoopReport &Loop);

  std::vector<std::string> Names;
  std::vector<Slice> Slices;
};

} // namespace coexec

#endif // COEXEC_ANALYZE_VIEWS_H
