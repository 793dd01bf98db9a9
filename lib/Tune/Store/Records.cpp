//===- Records.cpp - The results and runs that are stored -----------------===//

#include "coexec/Tune/Store/Records.h"
#include "coexec/Support/Digest.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {

std::string currentDate() {
  using namespace std::chrono;
  const auto Now = system_clock::now().time_since_epoch();
  return formatv("{0:%FT%T}.{1:D6}Z",
                 sys::UtcTime<seconds>(duration_cast<seconds>(Now)),
                 duration_cast<microseconds>(Now % seconds(1)).count());
}

std::string idOf(const Result &R) { return digestOf(toJsonText(R)); }

} // namespace coexec::tune
