//===- KernelChoice.cpp - Which of a source's kernels to tune -------------===//

#include "coexec/Tune/Input/KernelChoice.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/MatrixWork.h"
#include "llvm/ADT/StringExtras.h"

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

/// The same, for a symbol.
std::string spellingOfSymbol(StringRef Symbol) {
  const std::string Instance = instanceNameOf(Symbol);
  const StringRef Family = StringRef(Instance).split('<').first;
  return spellingOf(Family.substr(Family.rfind(':') + 1)).str();
}

} // namespace

uint64_t KernelLaunch::blockSize() const {
  const auto Sizes = map_range(Shapes, std::mem_fn(&WorkgroupShape::BlockSize));
  return !Shapes.empty() && all_equal(Sizes) ? *Sizes.begin() : 0;
}

std::string KernelLaunch::describeRecorded() const {
  std::string Text;
  for (const auto &[Lds, Block] : Shapes)
    Text += " " + utostr(Lds) + "/" + utostr(Block);
  for (const ArgumentValues &Values : Arguments)
    Text += " " + toHex(join(Values, ""));
  return Text;
}

bool KernelChoice::mayBeIn(StringRef Text) const {
  if (!Recorded.empty()) {
    // The instances of a template share their spelling.
    std::set<std::string> Spellings;
    for (const std::string &Symbol : make_first_range(Recorded))
      Spellings.insert(spellingOfSymbol(Symbol));
    return any_of(Spellings, [&](StringRef S) { return Text.contains(S); });
  }
  return (!NeedsMatrixWork || mayNameMatrixWork(Text)) &&
         (Names.empty() || any_of(Names, [&](StringRef Name) {
            return Text.contains(spellingOf(Name));
          }));
}

std::vector<std::string>
KernelChoice::select(ArrayRef<std::string> Symbols) const {
  if (!Recorded.empty()) {
    std::vector<std::string> Launched = Symbols;
    erase_if(Launched, [&](StringRef Symbol) {
      return !Recorded.contains(withoutUnitId(Symbol).str());
    });
    return Launched;
  }
  if (Names.empty())
    return Symbols;
  std::set<std::string> Selected;
  for (const std::string &Name : Names)
    for (std::string &Symbol : findKernels(Symbols, Name))
      Selected.insert(std::move(Symbol));
  return {Selected.begin(), Selected.end()};
}

ChosenKernels KernelChoice::launchesOf(ArrayRef<std::string> Symbols,
                                       uint64_t DefaultLds) const {
  ChosenKernels BySymbol;
  for (const std::string &Symbol : Symbols) {
    const auto Found = Recorded.find(withoutUnitId(Symbol).str());
    BySymbol[Symbol] =
        Found == Recorded.end() ? KernelLaunch{DefaultLds} : Found->second;
  }
  for (const auto &[Name, Bytes] : Lds)
    for (const std::string &Symbol : findKernels(Symbols, Name))
      BySymbol[Symbol].DynamicLds = Bytes;
  return BySymbol;
}

} // namespace coexec::tune
