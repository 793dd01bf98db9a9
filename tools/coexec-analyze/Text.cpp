//===- Text.cpp - Text that several views share ---------------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace coexec {

std::string readableName(const Kernel &K) {
  return printable(demangle(K.Name));
}

StringRef stallLabel(const Blame &Stalled) {
  return Stalled.Why == Cause::MatrixIssue ? "matrix unit busy"
                                           : textOf(Stalled.Why).Label;
}

} // namespace coexec
