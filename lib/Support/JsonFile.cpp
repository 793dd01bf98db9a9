//===- JsonFile.cpp - Reads JSON that may be malformed --------------------===//

#include "coexec/Support/JsonFile.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace coexec {
namespace {

/// LLVM's parser recurses without a limit.
bool nestsTooDeeply(StringRef Text) {
  constexpr int MaxDepth = 64; // Far deeper than any of our formats.
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size() && Depth <= MaxDepth; ++I) {
    if (Text[I] == '\\')
      ++I;
    else if (Text[I] == '"')
      InString = !InString;
    else if (!InString && (Text[I] == '[' || Text[I] == '{'))
      ++Depth;
    else if (!InString && (Text[I] == ']' || Text[I] == '}'))
      --Depth;
  }
  return Depth > MaxDepth;
}

} // namespace

Expected<json::Value> parseJson(StringRef Text) {
  std::string Converted;
  Text = decodeText(Text, Converted);
  if (nestsTooDeeply(Text))
    return createStringError("it nests too deeply");
  return json::parse(Text);
}

Expected<json::Value> readJsonFile(StringRef Path, unsigned MaxMebibytes) {
  if (uint64_t Size = 0;
      !sys::fs::file_size(Path, Size) && Size > uint64_t{MaxMebibytes} << 20)
    return createStringError("it is larger than the limit of " +
                             Twine(MaxMebibytes) + " MiB");
  const auto File = MemoryBuffer::getFile(Path);
  if (!File)
    return errorCodeToError(File.getError());
  return parseJson((*File)->getBuffer());
}

} // namespace coexec
