//===- ElfImage.cpp - A relocatable object that can be edited -------------===//

#include "coexec/Compile/Splicing/ElfImage.h"
#include "coexec/Compile/Splicing/ElfWriter.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELF.h"

using namespace llvm;
using namespace llvm::ELF;

namespace coexec {
namespace {

using Elf = ElfImage::Elf;

Error tooManySections() {
  return createStringError("an object has over %d sections", SHN_LORESERVE);
}

class Reader {
public:
  Reader(const object::ELF64LEFile &File, ArrayRef<Elf::Shdr> Headers)
      : File(File), Headers(Headers), Image{File.getHeader()} {}

  Expected<ElfImage> run() {
    // Each of these refers to what the one before has read.
    for (const auto Read :
         {&Reader::readSection, &Reader::readSymbols, &Reader::readRelocations})
      for (const Elf::Shdr &Header : Headers)
        if (Error E = (this->*Read)(Header))
          return E;
    for (ElfImage::Section &S : Image.Sections)
      S.Linked = Sections.lookup(S.Header.sh_link);
    return std::move(Image);
  }

private:
  Error readSection(const Elf::Shdr &Header) {
    const unsigned Type = Header.sh_type;
    if (Type == SHT_SYMTAB_SHNDX)
      return tooManySections();
    if (Type == SHT_REL || Type == SHT_CREL)
      return createStringError("its relocations are not of the type RELA");
    if (is_contained({SHT_NULL, SHT_SYMTAB, SHT_STRTAB, SHT_RELA, SHT_GROUP,
                      SHT_LLVM_ADDRSIG, SHT_LLVM_CALL_GRAPH_PROFILE},
                     Type))
      return Error::success();
    StringRef Name;
    ArrayRef<uint8_t> Contents;
    if (Error E = File.getSectionName(Header).moveInto(Name))
      return E;
    if (Type != SHT_NOBITS)
      if (Error E = File.getSectionContents(Header).moveInto(Contents))
        return E;
    Image.Sections.push_back({Name.str(), Header, toStringRef(Contents).str()});
    Image.Sections.back().Header.sh_flags &= ~uint64_t{SHF_GROUP};
    Sections[&Header - Headers.data()] = &Image.Sections.back();
    return Error::success();
  }

  Error readSymbols(const Elf::Shdr &Header) {
    if (Header.sh_type != SHT_SYMTAB)
      return Error::success();
    ArrayRef<Elf::Sym> Entries;
    StringRef Names;
    if (Error E =
            joinErrors(File.symbols(&Header).moveInto(Entries),
                       File.getStringTableForSymtab(Header).moveInto(Names)))
      return E;
    for (const auto &[Index, Entry] : enumerate(Entries)) {
      ElfImage::Section *In = Sections.lookup(Entry.st_shndx);
      if (Index == 0 || !(In || Entry.isUndefined() || Entry.isReserved()))
        continue;
      Expected<StringRef> Name = Entry.getName(Names);
      if (!Name)
        return Name.takeError();
      Image.Symbols.push_back({Name->str(), Entry, In});
      Symbols[Index] = &Image.Symbols.back();
    }
    return Error::success();
  }

  Error readRelocations(const Elf::Shdr &Header) {
    ElfImage::Section *Patched =
        Header.sh_type == SHT_RELA ? Sections.lookup(Header.sh_info) : nullptr;
    if (!Patched)
      return Error::success();
    Expected<ArrayRef<Elf::Rela>> Entries = File.relas(Header);
    if (!Entries)
      return Entries.takeError();
    for (const Elf::Rela &Entry : *Entries)
      Patched->Relocations.push_back(
          {Entry, Symbols.lookup(Entry.getSymbol(/*isMips64EL=*/false))});
    return Error::success();
  }

  const object::ELF64LEFile &File;
  ArrayRef<Elf::Shdr> Headers;
  ElfImage Image;
  /// By their indices in the file.
  DenseMap<uint64_t, ElfImage::Section *> Sections;
  DenseMap<uint64_t, ElfImage::Symbol *> Symbols;
};

class Writer : ElfWriter {
public:
  explicit Writer(const ElfImage &Image) : Image(Image) {}

  Expected<std::string> run() {
    for (const ElfImage::Section &S : Image.Sections)
      SectionIndices[&S] = SectionIndices.size() + 1;
    for (const ElfImage::Section &S : Image.Sections) {
      Elf::Shdr Header = S.Header;
      Header.sh_link = SectionIndices.lookup(S.Linked);
      addSection(S.Name, Header, S.Contents);
    }
    const unsigned SymbolTable = Headers.size();
    addSymbols();
    for (const ElfImage::Section &S : Image.Sections)
      if (!S.Relocations.empty())
        addRelocations(S, SymbolTable);
    Headers[SymbolTable].sh_link = Headers.size();
    if (Headers.size() + 1 >= SHN_LORESERVE)
      return tooManySections();
    return finish(Image.Header);
  }

private:
  void addSymbols() {
    std::vector<Elf::Sym> Entries(1);
    Elf::Shdr Header = tableHeader(SHT_SYMTAB, sizeof(Elf::Sym));
    for (const bool AreLocal : {true, false}) {
      // The header ends up with the index of the first that is not local.
      Header.sh_info = Entries.size();
      for (const ElfImage::Symbol &S : Image.Symbols) {
        if ((S.Entry.getBinding() == STB_LOCAL) != AreLocal)
          continue;
        SymbolIndices[&S] = Entries.size();
        Elf::Sym &Entry = Entries.emplace_back(S.Entry);
        Entry.st_name = addName(S.Name);
        if (S.In)
          Entry.st_shndx = SectionIndices.at(S.In);
      }
    }
    addSection(".symtab", Header, bytesOf(Entries));
  }

  void addRelocations(const ElfImage::Section &S, unsigned SymbolTable) {
    std::vector<Elf::Rela> Entries;
    for (const ElfImage::Relocation &R : S.Relocations)
      Entries.emplace_back(R.Entry).setSymbol(SymbolIndices.lookup(R.To),
                                              /*IsMips64EL=*/false);
    Elf::Shdr Header = tableHeader(SHT_RELA, sizeof(Elf::Rela));
    Header.sh_flags = SHF_INFO_LINK;
    Header.sh_link = SymbolTable;
    Header.sh_info = SectionIndices.at(&S);
    addSection(".rela" + S.Name, Header, bytesOf(Entries));
  }

  const ElfImage &Image;
  DenseMap<const ElfImage::Section *, unsigned> SectionIndices;
  DenseMap<const ElfImage::Symbol *, unsigned> SymbolIndices;
};

} // namespace

Expected<ElfImage> ElfImage::read(StringRef Object) {
  Expected<object::ELF64LEFile> File = object::ELF64LEFile::create(Object);
  if (!File)
    return File.takeError();
  Expected<ArrayRef<Elf::Shdr>> Headers = File->sections();
  if (!Headers)
    return Headers.takeError();
  return Reader(*File, *Headers).run();
}

Expected<std::string> ElfImage::write() const { return Writer(*this).run(); }

} // namespace coexec
