//===- KernelChoice.cpp - Which of a source's kernels to tune -------------===//

#include "coexec/Tune/Input/KernelChoice.h"
#include "coexec/Support/KernelName.h"
#include "llvm/ADT/StringExtras.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

/// A part of \p Name that the kernel's source has to spell out; it may be
/// empty.
StringRef spellingOf(StringRef Name) {
  Name.consume_front("void ");
  if (Name.starts_with("_Z"))
    return "";
  return Name.ltrim().take_while([](char C) { return isAlnum(C) || C == '_'; });
}

} // namespace

bool KernelChoice::mayBeIn(StringRef Text) const {
  // Builtins, intrinsics and assembly all have one of these in their names.
  constexpr StringRef MatrixWords[] = {"mfma", "wmma"};
  const auto Has = [&](StringRef Word) {
    return Text.contains_insensitive(Word);
  };
  return (!NeedsMatrixWork || any_of(MatrixWords, Has)) &&
         (Names.empty() || any_of(Names, [&](StringRef Name) {
            return Text.contains(spellingOf(Name));
          }));
}

std::vector<std::string>
KernelChoice::select(ArrayRef<std::string> Symbols) const {
  if (Names.empty())
    return Symbols;
  std::set<std::string> Selected;
  for (const std::string &Name : Names)
    for (std::string &Symbol : findKernels(Symbols, Name))
      Selected.insert(std::move(Symbol));
  return {Selected.begin(), Selected.end()};
}

std::map<std::string, uint64_t>
KernelChoice::dynamicLdsOf(ArrayRef<std::string> Symbols,
                           uint64_t Default) const {
  std::map<std::string, uint64_t> BySymbol;
  for (const std::string &Symbol : Symbols)
    BySymbol[Symbol] = Default;
  for (const auto &[Name, Bytes] : Lds)
    for (const std::string &Symbol : findKernels(Symbols, Name))
      BySymbol[Symbol] = Bytes;
  return BySymbol;
}

} // namespace coexec::tune
