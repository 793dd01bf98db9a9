//===- JsonFile.cpp - Reads JSON that may be malformed --------------------===//

#include "coexec/Support/JsonFile.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"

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
  Expected<FileContents> File = openFile(Path, MaxMebibytes);
  if (!File)
    return File.takeError();
  return parseJson((*File)->getBuffer());
}

} // namespace coexec
