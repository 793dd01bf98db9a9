//===- Kernel.cpp - A function of final machine code ----------------------===//

#include "coexec/Code/Kernel.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {

std::string Listing::place() const {
  if (Line == 0)
    return formatv("+{0:x}", Offset);
  if (File.empty())
    return formatv("line {0}", Line);
  const std::string Own = formatv("{0}:{1}", sys::path::filename(File), Line);
  return CallerLine == 0
             ? Own
             : formatv("{0}:{1} (in {2})", CallerFile, CallerLine, Own).str();
}

Error checkUnderstood(const Kernel &K) {
  if (K.Untimed.empty())
    return Error::success();
  const Listing &Line = K.Lines[K.Untimed.front()];
  return createStringError(K.Name + ", " + Line.place() + ": '" + Line.Text +
                           "' is no instruction that the model of " +
                           K.Model.Name + " knows");
}

} // namespace coexec
