//===- BuildInputs.cpp - The files that decide our code -------------------===//

#include "coexec/Support/System/BuildInputs.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec {
namespace {

std::string escapeForMake(StringRef Path) {
  std::string Escaped;
  for (const char C : Path) {
    if (C == ' ' || C == '#')
      Escaped += '\\';
    else if (C == '$')
      Escaped += '$';
    Escaped += C;
  }
  return Escaped;
}

size_t endOfFirstRule(StringRef Rules) {
  size_t End = Rules.find('\n');
  while (End != StringRef::npos && Rules.take_front(End).ends_with('\\'))
    End = Rules.find('\n', End + 1);
  return End;
}

} // namespace

bool BuildInputs::addFileOf(StringRef Flag) {
  Flag.consume_front("-mllvm=");
  const auto [Name, Path] = Flag.ltrim('-').split('=');
  if (Path.empty() || (Name != "coexec-tuned" && Name != "coexec-model"))
    return false;
  Facts.emplace_back(Name);
  Files.emplace_back(Path);
  return true;
}

std::string BuildInputs::digest() const {
  std::string All;
  for (const std::string &Fact : Facts)
    All += Fact + '\0';
  for (const std::string &File : Files)
    All += digestIfFile(File) + '\0';
  return digestOf(All);
}

Error BuildInputs::addToDependencyFile(StringRef Path) const {
  if (isStream(Path) || !sys::fs::is_regular_file(Path))
    return Error::success();
  std::string Rules;
  if (Error E = readFile(Path, /*MaxMebibytes=*/256).moveInto(Rules))
    return E;
  if (Rules.empty())
    return Error::success();
  if (!Rules.ends_with('\n'))
    Rules += '\n';
  for (const std::string &File : Files) {
    // Without a rule of its own, Make would stop once the file is gone.
    const std::string Name = escapeForMake(File);
    const std::string OwnRule = "\n" + Name + ":\n";
    if (const size_t End = endOfFirstRule(Rules);
        End != StringRef::npos && !StringRef(Rules).contains(OwnRule))
      Rules.insert(End, " \\\n  " + Name).append(OwnRule);
  }
  return writeFile(Path, Rules);
}

Error BuildInputs::addToPreprocessed(StringRef Path) const {
  std::error_code Failure;
  raw_fd_ostream Out(Path, Failure, sys::fs::OF_Append);
  if (Failure)
    return createFileError(Path, Failure);
  for (const std::string &File : Files)
    Out << "\n# 1 \"" << File << '"';
  Out << "\n// CoExec's inputs: " << digest() << '\n';
  Out.flush();
  Failure = Out.error();
  Out.clear_error();
  return Failure ? createFileError(Path, Failure) : Error::success();
}

} // namespace coexec
