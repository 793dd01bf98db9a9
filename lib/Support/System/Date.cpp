//===- Date.cpp - Timestamps ----------------------------------------------===//

#include "coexec/Support/System/Date.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

std::string currentDate() {
  using namespace std::chrono;
  const auto Now = system_clock::now().time_since_epoch();
  return formatv("{0:%FT%T}.{1:D6}Z",
                 sys::UtcTime<seconds>(duration_cast<seconds>(Now)),
                 duration_cast<microseconds>(Now % seconds(1)).count());
}

} // namespace coexec
