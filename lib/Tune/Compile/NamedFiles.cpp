//===- NamedFiles.cpp - The files that a compile depends on ---------------===//

#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Support/Digest.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string lineFor(StringRef Name, StringRef Directory) {
  const bool IsWhole = Directory.empty() || sys::path::is_absolute(Name);
  const std::string Digest =
      digestIfFile(IsWhole ? Name.str() : (Directory + "/" + Name).str());
  return Digest.empty() ? "" : "\n" + Digest;
}

} // namespace

std::string digestFilesAmong(ArrayRef<std::string> Arguments,
                             StringRef Directory) {
  std::string Lines;
  StringRef Previous;
  for (const StringRef Word : Arguments) {
    // The preprocessed source stands for the first two, whose comments do not
    // matter.
    if (!is_contained({"-main-file-name", "-include", "-o"},
                      std::exchange(Previous, Word)))
      Lines += lineFor(Word.starts_with('-') ? Word.split('=').second : Word,
                       Directory);
  }
  return Lines;
}

std::string digestFilesMarkedIn(StringRef Source) {
  std::string Lines;
  while (!(Source = Source.split("coexec-").second).empty()) {
    // COEXEC_SETTING leaves "coexec-" "model=FILE", and an attribute is
    // "coexec-model"="FILE". In IR, a mark's text ends in \00.
    StringRef Rest = Source.ltrim("\" ");
    if (Rest.consume_front("model") || Rest.consume_front("tuned"))
      Lines += lineFor(Rest.ltrim("\"= ").take_until(
                           [](char C) { return C == '"' || C == '\\'; }),
                       "");
  }
  return Lines;
}

} // namespace coexec::tune
