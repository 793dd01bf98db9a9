//===- Text.cpp - Text that several views share ---------------------------===//

#include "Views.h"
#include "coexec/Analyze/Advice.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace coexec {

std::string printable(StringRef Text) {
  std::string Safe = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
  for (char &C : Safe)
    if (static_cast<unsigned char>(C) < ' ' || C == '\x7f')
      C = C == '\t' ? ' ' : '?';
  return Safe;
}

std::string readableName(const Kernel &K) {
  return printable(demangle(K.Name));
}

StringRef stallLabel(const Blame &Stalled) {
  return Stalled.Why == Cause::MatrixIssue ? "matrix unit busy"
                                           : textOf(Stalled.Why).Label;
}

} // namespace coexec
