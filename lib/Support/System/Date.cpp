//===- Date.cpp - Timestamps ----------------------------------------------===//

#include "coexec/Support/System/Date.h"
#include "llvm/Support/FormatVariadic.h"
#include <chrono>
#include <ctime>

using namespace llvm;

namespace coexec {

std::string currentDate() {
  const auto Now = std::chrono::system_clock::now().time_since_epoch();
  const long long Micros =
      std::chrono::duration_cast<std::chrono::microseconds>(Now).count();
  const std::time_t Seconds = Micros / 1000000;
  std::tm Parts;
  gmtime_r(&Seconds, &Parts);
  char Text[32];
  std::strftime(Text, sizeof Text, "%FT%T", &Parts);
  return formatv("{0}.{1:D6}Z", &Text[0], Micros % 1000000);
}

} // namespace coexec
