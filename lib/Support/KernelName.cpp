//===- KernelName.cpp - The names that users give kernels -----------------===//

#include "coexec/Support/KernelName.h"
#include "coexec/Support/Digest.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/GlobPattern.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr size_t LongestShortName = 40;
constexpr size_t DigitsOfTag = 6;

std::string withoutBlanks(StringRef Text) {
  std::string Packed = Text.str();
  erase_if(Packed, isSpace);
  return Packed;
}

std::string takeText(char *Allocated) {
  const std::string Text = Allocated ? Allocated : "";
  std::free(Allocated);
  return Text;
}

/// Removes from \p Text the brackets that it ends with, if any.
StringRef takeBracketed(StringRef &Text, char Open, char Close) {
  int Depth = 0;
  for (size_t At = Text.ends_with(Close) ? Text.size() : 0; At-- > 1;) {
    Depth += Text[At] == Close ? 1 : Text[At] == Open ? -1 : 0;
    if (Depth == 0)
      return std::exchange(Text, Text.take_front(At)).substr(At);
  }
  return "";
}

/// Such as "ck::", "gemm", "<float>" and "(float*)".
struct NameParts {
  explicit NameParts(StringRef Symbol) : Base(withoutUnitId(Symbol)) {
    ItaniumPartialDemangler Parser;
    const std::string Mangled = Base; // The parser points into it.
    // A listing may be demangled, and kernels in assembly are often mangled
    // without parameters, as data is.
    if (!Mangled.starts_with("_Z") || Parser.partialDemangle(Mangled.c_str()) ||
        !Parser.isFunction()) {
      splitDemangled(Mangled.starts_with("_Z") ? demangle(Mangled) : Mangled);
      return;
    }
    Scope = takeText(Parser.getFunctionDeclContextName(nullptr, nullptr));
    Scope += Scope.empty() ? "" : "::";
    Base = takeText(Parser.getFunctionBaseName(nullptr, nullptr));
    const std::string Whole =
        takeText(Parser.getFunctionName(nullptr, nullptr));
    Arguments = StringRef(Whole).substr(Scope.size() + Base.size());
    Parameters = takeText(Parser.getFunctionParameters(nullptr, nullptr));
  }

  void splitDemangled(StringRef Whole) {
    Whole.consume_front("void ");
    Parameters = takeBracketed(Whole, '(', ')');
    Arguments = takeBracketed(Whole, '<', '>');
    const size_t Last = Whole.rfind("::");
    Scope = Last == StringRef::npos ? "" : Whole.take_front(Last + 2);
    Base = Whole.substr(Scope.size());
  }

  std::string Scope;
  std::string Base;
  std::string Arguments;
  std::string Parameters;
};

/// The kinds of name in the header's list.
enum class Match : uint8_t { Whole, Unqualified, Template, Pattern, None };

/// Whether \p Name is \p Whole, less any of its leading scopes.
bool isTailOf(StringRef Whole, StringRef Name) {
  return Whole.consume_back(Name) && (Whole.empty() || Whole.ends_with("::"));
}

Match match(StringRef Symbol, StringRef Name,
            const std::optional<GlobPattern> &Pattern) {
  const NameParts Parts(Symbol);
  const std::string Family = withoutBlanks(Parts.Scope + Parts.Base);
  const std::string Instance = Family + withoutBlanks(Parts.Arguments);
  const std::string Signature = Instance + withoutBlanks(Parts.Parameters);
  const StringRef Tag = Name.rsplit('#').second;
  if (Name == Symbol || Name == Instance || Name == Signature)
    return Match::Whole;
  if (isTailOf(Instance, Name) || isTailOf(Signature, Name) ||
      (Tag.size() >= DigitsOfTag && digestOf(Symbol).starts_with(Tag)))
    return Match::Unqualified;
  if (isTailOf(Family, Name))
    return Match::Template;
  const std::string Unqualified = withoutBlanks(Parts.Base + Parts.Arguments);
  return Pattern && (Pattern->match(Instance) || Pattern->match(Unqualified))
             ? Match::Pattern
             : Match::None;
}

} // namespace

std::vector<std::string> findKernels(ArrayRef<std::string> Symbols,
                                     StringRef Name) {
  if (is_contained(Symbols, Name))
    return {Name.str()};
  // Every kernel returns void, but only a template's symbol says so.
  Name.consume_front("void ");
  const std::string Wanted = withoutBlanks(Name);
  const auto Pattern = expectedToOptional(GlobPattern::create(Wanted));
  std::vector<std::string> Found;
  Match Best = Match::Pattern;
  for (const std::string &Symbol : Symbols) {
    const Match Kind = match(Symbol, Wanted, Pattern);
    if (Kind < Best)
      Found.clear();
    if (Kind <= Best && !Wanted.empty()) {
      Best = Kind;
      Found.push_back(Symbol);
    }
  }
  return Found;
}

std::string taggedName(StringRef Symbol, size_t Digits) {
  const std::string Tag = "#" + digestOf(Symbol).substr(0, Digits);
  const NameParts Parts(Symbol);
  const std::string Instance = Parts.Base + Parts.Arguments;
  const size_t Room = LongestShortName - Tag.size();
  return (Instance.size() <= Room ? Instance : Parts.Base.substr(0, Room)) +
         Tag;
}

ShortNames shortNamesOf(ArrayRef<std::string> Symbols) {
  ShortNames Names;
  StringMap<unsigned> Uses;
  for (const std::string &Symbol : Symbols) {
    if (Names.contains(Symbol))
      continue;
    const NameParts Parts(Symbol);
    ++Uses[Names[Symbol] = Parts.Base + Parts.Arguments];
    ++Uses[digestOf(Symbol).substr(0, DigitsOfTag)];
  }
  for (auto &[Symbol, Name] : Names) {
    if (Name.size() <= LongestShortName && Uses[Name] == 1)
      continue;
    const bool Collides = Uses[digestOf(Symbol).substr(0, DigitsOfTag)] > 1;
    Name = taggedName(Symbol, Collides ? 2 * DigitsOfTag : DigitsOfTag);
  }
  return Names;
}

std::string listKernels(ArrayRef<std::string> Symbols) {
  constexpr size_t MostListed = 20;
  const ShortNames Names = shortNamesOf(Symbols);
  SmallVector<StringRef> Listed(make_second_range(Names));
  sort(Listed);
  std::string Text = join(ArrayRef(Listed).take_front(MostListed), "; ");
  if (Listed.size() > MostListed)
    Text += "; and " + utostr(Listed.size() - MostListed) + " more";
  return Text;
}

std::string instanceNameOf(StringRef Symbol) {
  const NameParts Parts(Symbol);
  return withoutBlanks(Parts.Scope + Parts.Base + Parts.Arguments);
}

StringRef withoutUnitId(StringRef Symbol) {
  return Symbol.split(".intern.").first.split(".static.").first;
}

} // namespace coexec
