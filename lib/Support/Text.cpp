//===- Text.cpp - Decodes input text, and escapes output ------------------===//

#include "coexec/Support/Text.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace coexec {

StringRef decodeText(StringRef Bytes, std::string &Storage) {
  const ArrayRef Raw(Bytes.data(), Bytes.size());
  if (hasUTF16ByteOrderMark(Raw) && convertUTF16ToUTF8String(Raw, Storage))
    Bytes = Storage;
  Bytes.consume_front("\xEF\xBB\xBF");
  return Bytes;
}

std::string normaliseText(StringRef Bytes) {
  std::string Storage;
  StringRef Text = decodeText(Bytes, Storage);
  std::string Plain;
  Plain.reserve(Text.size());
  while (!Text.empty()) {
    if (Text.consume_front("\r\n") || Text.consume_front("\r")) {
      Plain += '\n';
    } else if (Text.consume_front("\xC2\xA0")) {
      Plain += ' ';
    } else {
      Plain += Text.front();
      Text = Text.drop_front();
    }
  }
  return Plain;
}

std::string printable(StringRef Text) {
  std::string Safe = json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text);
  for (char &C : Safe)
    if (isASCII(C) && !isPrint(C))
      C = isSpace(C) && C != '\n' ? ' ' : '?';
  return Safe;
}

std::string printableLines(StringRef Text) {
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n');
  return join(map_range(Lines, printable), "\n");
}

std::string formatNumber(double Value) {
  char Text[32];
  std::snprintf(Text, sizeof Text, "%.10g", Value);
  return Text;
}

std::string counted(uint64_t Count, StringRef Noun, StringRef Ending) {
  return (Twine(Count) + " " + Noun + (Count == 1 ? "" : Ending)).str();
}

} // namespace coexec
