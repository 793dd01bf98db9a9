//===- Strings.cpp - Our code uses the compiler's C strings ---------------===//

#include "coexec/Compile/Splicing/Strings.h"
#include "llvm/ADT/DenseSet.h"

using namespace llvm;
using namespace llvm::ELF;

namespace coexec {
namespace {

using Section = ElfImage::Section;
using Symbol = ElfImage::Symbol;

bool holdsStrings(const Section &S) {
  constexpr uint64_t Flags = SHF_ALLOC | SHF_STRINGS;
  return (S.Header.sh_flags & Flags) == Flags && S.Header.sh_entsize == 1;
}

/// A string's alignment and text.
using Identity = std::pair<uint64_t, StringRef>;

Identity stringAt(const Section &S, uint64_t Offset) {
  return {S.Header.sh_addralign,
          StringRef(S.Contents).substr(Offset).split('\0').first};
}

/// Gives each string a symbol without a name.
DenseMap<Identity, Symbol *> labelStrings(ElfImage &Image) {
  DenseMap<Identity, Symbol *> Labels;
  for (Section &S : make_filter_range(Image.Sections, holdsStrings)) {
    for (uint64_t Offset = 0; Offset < S.Contents.size();) {
      const Identity String = stringAt(S, Offset);
      Symbol &Label = Image.Symbols.emplace_back(Symbol{"", {}, &S});
      Label.Entry.st_value = Offset;
      Labels.try_emplace(String, &Label);
      Offset = alignTo(Offset + String.second.size() + 1,
                       std::max<uint64_t>(String.first, 1));
    }
  }
  return Labels;
}

} // namespace

void shareStrings(ElfImage &Theirs, ElfImage &Ours) {
  const DenseMap<Identity, Symbol *> Labels = labelStrings(Theirs);
  DenseSet<const Section *> StillUsed;
  for (Section &S : Ours.Sections) {
    for (ElfImage::Relocation &R : S.Relocations) {
      if (!R.To || !R.To->In || !holdsStrings(*R.To->In))
        continue;
      // With a section's own symbol, it is the addend that selects the string.
      const int64_t Selector =
          R.To->Entry.getType() == STT_SECTION ? +R.Entry.r_addend : 0;
      if (Symbol *Label = Labels.lookup(
              stringAt(*R.To->In, R.To->Entry.st_value + Selector))) {
        R.To = Label;
        R.Entry.r_addend -= Selector;
      } else {
        StillUsed.insert(R.To->In);
      }
    }
  }
  for (Section &S : make_filter_range(Ours.Sections, holdsStrings))
    if (!StillUsed.contains(&S))
      S.Header.sh_flags |= SHF_EXCLUDE;
}

} // namespace coexec
