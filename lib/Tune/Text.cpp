//===- Text.cpp - Names, digests and whole files --------------------------===//

#include "coexec/Tune/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace coexec::tune {

std::string digestOf(StringRef Bytes) {
  const XXH128_hash_t Hash = xxh3_128bits(arrayRefFromStringRef(Bytes));
  return utohexstr(Hash.high64, /*LowerCase=*/true, /*Width=*/16) +
         utohexstr(Hash.low64, /*LowerCase=*/true, /*Width=*/16);
}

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

std::string printable(StringRef Text) {
  std::string Safe = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
  for (char &C : Safe)
    if (C != '\n' && isASCII(C) && !isPrint(C))
      C = isSpace(C) ? ' ' : '?';
  return Safe;
}

std::string formatNumber(double Value) {
  char Text[32];
  std::snprintf(Text, sizeof Text, "%.10g", Value);
  return Text;
}

Expected<std::string> readFile(StringRef Path, uint64_t MaxMebibytes) {
  if (uint64_t Size = 0;
      !sys::fs::file_size(Path, Size) && Size > MaxMebibytes << 20)
    return createFileError(Path,
                           createStringError("it is larger than the limit of " +
                                             Twine(MaxMebibytes) + " MiB"));
  const auto File = MemoryBuffer::getFileOrSTDIN(
      Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!File)
    return createFileError(Path, File.getError());
  return (*File)->getBuffer().str();
}

Error writeFile(StringRef Path, StringRef Bytes) {
  return writeToOutput(Path, [&](raw_ostream &OS) {
    OS << Bytes;
    return Error::success();
  });
}

} // namespace coexec::tune
