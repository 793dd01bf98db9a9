//===- PragmaMacros.cpp - The macros that pragmas depend on ---------------===//

#include "coexec/Tune/Compile/PragmaMacros.h"
#include "coexec/Support/Digest.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// By name, each line so far that defines or undefines it.
using Macros = StringMap<std::string>;

bool isInName(char C) { return isAlnum(C) || C == '_'; }

void addMacrosIn(StringRef Text, const Macros &Known,
                 SetVector<StringRef> &Names) {
  while (!(Text = Text.drop_until(isInName)).empty()) {
    const StringRef Word = Text.take_while(isInName);
    if (Known.contains(Word))
      Names.insert(Word);
    Text = Text.drop_front(Word.size());
  }
}

std::string definitionsFor(StringRef Pragma, const Macros &Known) {
  SetVector<StringRef> Names;
  addMacrosIn(Pragma, Known, Names);
  std::string Lines;
  for (size_t Next = 0; Next < Names.size(); ++Next) {
    const std::string &Own = Known.at(Names[Next]);
    Lines += Own;
    addMacrosIn(Own, Known, Names);
  }
  return Lines;
}

} // namespace

std::string keepMacrosOfPragmas(StringRef Preprocessed) {
  Macros Known;
  std::string Kept, EveryDefinition;
  bool Pastes = false;
  for (const StringRef Line : split(Preprocessed, '\n')) {
    if (Line.starts_with("#define ") || Line.starts_with("#undef ")) {
      Known[Line.split(' ').second.take_while(isInName)] += Line.str() + '\n';
      EveryDefinition += Line;
    } else if (!Line.trim().empty()) {
      (Kept += Line) += '\n';
    }
    if (Line.ltrim().starts_with("#pragma ")) {
      const std::string Definitions = definitionsFor(Line, Known);
      Pastes |= StringRef(Definitions).contains("##");
      Kept += Definitions;
    }
  }
  // Pasting can make any name.
  return Pastes ? Kept + digestOf(EveryDefinition) : Kept;
}

} // namespace coexec::tune
