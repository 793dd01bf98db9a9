//===- Disassembly.cpp - Reads llvm-objdump's listings --------------------===//

#include "coexec/Object/Disassembly.h"
#include "coexec/Object/AssemblyText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec {
namespace {

/// The disassembler prints "..." for a run of zeros, which pads a function.
constexpr uint64_t LongestPadding = 4096;

std::optional<StringRef> labelOn(StringRef Line) {
  Line = Line.trim().drop_while(isHexDigit).ltrim();
  if (Line.consume_front("<") && Line.consume_back(">:"))
    return Line;
  return std::nullopt;
}

/// Assembly that was written by hand keeps its labels as symbols.
bool looksLocal(StringRef Label) {
  return Label.starts_with("label_") || Label.starts_with(".") ||
         (Label.consume_front("L") && all_of(Label, isDigit));
}

class ListingReader {
public:
  explicit ListingReader(StringRef Text) : Targets(findBranchTargets(Text)) {}

  Error read(StringRef Line, unsigned Number) {
    if (Line.consume_front_insensitive("Disassembly of section ")) {
      InCode = Line.starts_with(".text");
      StartsFunction = true;
    } else if (!InCode) {
      return Error::success();
    } else if (const std::optional<StringRef> Label = labelOn(Line)) {
      if (StartsFunction || !(Targets.contains(*Label) || looksLocal(*Label)))
        start(*Label);
    } else if (Line.consume_front("; ")) {
      noteSource(Line);
    } else if (Line == "...") {
      SkipsZeros = true;
    } else if (Line.contains("//")) {
      return addInstruction(Line.rsplit("//").second, Number);
    } else if (const StringRef Word = getToken(Line).first;
               Word.contains('_') && all_of(Word, [](char C) {
                 return isLower(C) || isDigit(C) || C == '_';
               })) {
      return lacksEncoding();
    }
    return Error::success();
  }

  std::vector<ListedFunction> take() {
    erase_if(Functions, [](const auto &F) { return F.Bytes.empty(); });
    return std::move(Functions);
  }

private:
  static Error lacksEncoding() {
    return createStringError("in a disassembly listing, each instruction needs "
                             "its '// ADDRESS: WORDS'");
  }

  void start(StringRef Name) {
    Functions.push_back({Name.str()});
    Source = {};
    StartsFunction = false;
  }

  /// With --line-numbers, a comment gives "path:line".
  void noteSource(StringRef Comment) {
    const auto [Path, Number] = Comment.rsplit(':');
    if (!Path.contains(' ') && !Number.getAsInteger(10, Source.Line))
      Source.File = sys::path::filename(Path);
  }

  Error addInstruction(StringRef Comment, unsigned Number) {
    auto [AddressText, Words] = Comment.split(':');
    uint64_t Address = 0;
    if (AddressText.trim().getAsInteger(16, Address))
      return lacksEncoding();
    if (Functions.empty() || StartsFunction)
      start(FragmentName);
    ListedFunction &F = Functions.back();
    if (F.Bytes.empty())
      Start = Address;
    const uint64_t Gap = Address - Start - F.Bytes.size();
    if (Gap > (std::exchange(SkipsZeros, false) ? LongestPadding : 0))
      return createStringError("its address does not follow from the line "
                               "before, so the listing is not whole");
    F.Bytes.resize(F.Bytes.size() + Gap);
    Listing &Line = F.Lines.emplace_back(Source);
    Line.Offset = F.Bytes.size();
    Line.Line = Line.File.empty() ? Number : Line.Line;
    std::string Word;
    for (auto Next = getToken(Words);
         !Next.first.empty() && tryGetFromHex(Next.first, Word);
         Next = getToken(Next.second))
      F.Bytes.insert(F.Bytes.end(), Word.rbegin(), Word.rend());
    return F.Bytes.size() == Line.Offset ? lacksEncoding() : Error::success();
  }

  StringSet<> Targets;
  std::vector<ListedFunction> Functions;
  uint64_t Start = 0; ///< The address of the last function.
  Listing Source;
  bool InCode = true;
  bool StartsFunction = false;
  bool SkipsZeros = false;
};

} // namespace

bool isDisassembly(StringRef Text) {
  return any_of(split(Text, '\n'),
                [](StringRef Line) { return labelOn(Line).has_value(); });
}

Expected<std::vector<ListedFunction>> readDisassembly(StringRef Text) {
  ListingReader Reader(Text);
  unsigned Number = 0;
  for (const StringRef Line : split(Text, '\n'))
    if (Error E = Reader.read(Line.trim(), ++Number))
      return errorAtLine(Number, toString(std::move(E)));
  std::vector<ListedFunction> Functions = Reader.take();
  if (Functions.empty())
    return createStringError("it has no instructions");
  return Functions;
}

Expected<Kernel> decodeListed(const ListedFunction &Function, Decoder &Decode) {
  Kernel K;
  K.Name = Function.Name;
  K.Model = Decode.gpu();
  K.IsFragment = K.Name == FragmentName;
  K.Caveats.emplace_back("a listing gives no LDS, scratch or launch bound; "
                         "pass --lds or --waves, or the code object");
  const auto Locate = [&](Listing &Line) {
    const auto After = partition_point(Function.Lines, [&](const Listing &L) {
      return L.Offset <= Line.Offset;
    });
    Line.File = std::prev(After)->File;
    Line.Line = std::prev(After)->Line;
  };
  if (Error E = Decode.decode(Function.Bytes, Locate, K))
    return E;
  return K;
}

} // namespace coexec
