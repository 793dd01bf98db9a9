//===- Text.cpp - Text that several views share ---------------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "coexec/Support/KernelName.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace coexec {

std::string readableName(const Kernel &K) {
  constexpr size_t Longest = 80;
  const std::string Whole = demangle(K.Name);
  return printable(Whole.size() <= Longest ? Whole : taggedName(K.Name));
}

void printSkipped(const Build &B, raw_ostream &OS) {
  for (const std::string &Reason : B.skipped())
    OS << printable("Not read from " + B.Path + ": " + Reason) << ".\n";
}

StringRef idleLabel(const LoopReport &Loop) {
  return Loop.MatrixCycles == 0 ? "all cycles" : "matrix unit idle";
}

StringRef stallLabel(const Blame &Stalled) {
  return Stalled.Why == Cause::MatrixIssue ? "matrix unit busy"
                                           : textOf(Stalled.Why).Label;
}

std::string nameOf(const LoopReport &Loop) {
  return Loop.IsWholeKernel
             ? "the whole kernel"
             : "the loop at " + printable(Loop.sourceNear(0).place());
}

} // namespace coexec
