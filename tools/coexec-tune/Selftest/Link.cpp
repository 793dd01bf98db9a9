//===- Link.cpp - Makes an object loadable, without a linker --------------===//

#include "Link.h"
#include "coexec/Compile/Splicing/ElfImage.h"
#include "coexec/Compile/Splicing/ElfWriter.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::ELF;

namespace coexec::tune {
namespace {

constexpr uint64_t PageBytes = 4096;
/// Three to load, and those that point at the dynamic table and the note.
constexpr unsigned SegmentCount = 5;

/// Whatever is loaded has its offset in the file as its address.
class Linker : ElfWriter {
public:
  explicit Linker(const ElfImage &Object)
      : ElfWriter(SegmentCount), Object(Object) {}

  Expected<std::string> run() {
    for (const ElfImage::Symbol &S : Object.Symbols)
      if (S.In && S.Entry.getBinding() != STB_LOCAL)
        Exported.push_back(&S);
    for (const ElfImage::Symbol *S : Exported)
      NameOffsets.push_back(addName(S->Name));

    addReadOnlySegment();
    if (Note == 0)
      return createStringError("it has no metadata");
    addCodeSegment();
    addWritableSegment();
    addSegment(PT_DYNAMIC, PF_R | PF_W, Headers[Dynamic]);
    addSegment(PT_NOTE, PF_R, Headers[Note]);

    for (const ElfImage::Section &S : Object.Sections)
      if (Indices.contains(&S))
        for (const ElfImage::Relocation &R : S.Relocations)
          if (Error E = relocate(S, R))
            return E;
    overwrite(Headers[DynamicSymbols].sh_offset, bytesOf(symbols()));
    // ROCm's loader reads the ordinary table, and HIP the dynamic one.
    addSymbolTable(".symtab", SHT_SYMTAB, /*Flags=*/0);

    Elf::Ehdr Header = Object.Header;
    Header.e_type = ET_DYN;
    Header.e_phoff = sizeof Header;
    Header.e_phentsize = sizeof(Elf::Phdr);
    Header.e_phnum = SegmentCount;
    overwrite(Header.e_phoff, bytesOf(Segments));
    return finish(Header);
  }

private:
  void overwrite(uint64_t Offset, StringRef Contents) {
    Bytes.replace(Offset, Contents.size(), Contents);
  }

  unsigned place(StringRef Name, const Elf::Shdr &Header, StringRef Contents) {
    const unsigned Index = addSection(Name, Header, Contents);
    if (Header.sh_flags & SHF_ALLOC)
      Headers[Index].sh_addr = Headers[Index].sh_offset;
    return Index;
  }

  template <typename T>
  unsigned addTable(StringRef Name, unsigned Type, unsigned Flags,
                    unsigned Link, const std::vector<T> &Entries) {
    Elf::Shdr Header = tableHeader(Type, sizeof(T));
    Header.sh_flags = Flags;
    Header.sh_link = Link;
    return place(Name, Header, bytesOf(Entries));
  }

  /// It links to the next section, which must be its string table.
  unsigned addSymbolTable(StringRef Name, unsigned Type, unsigned Flags) {
    const unsigned Table =
        addTable(Name, Type, Flags, Headers.size() + 1, symbols());
    Headers[Table].sh_info = 1; // Only the null symbol is local.
    return Table;
  }

  /// Adds those of the object's sections that are loaded with this \p Access.
  void addSections(unsigned Access) {
    for (const ElfImage::Section &S : Object.Sections) {
      if ((S.Header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) !=
          (SHF_ALLOC | Access))
        continue;
      // A section of zeros has a size, but no contents.
      std::string Contents = S.Contents;
      Contents.resize(S.Header.sh_size);
      Indices[&S] = place(S.Name, S.Header, Contents);
      if (S.Header.sh_type == SHT_NOTE)
        Note = Indices[&S];
    }
  }

  void addSegment(unsigned Type, unsigned Flags, uint64_t Start, uint64_t Size,
                  uint64_t Alignment) {
    Elf::Phdr &Segment = Segments.emplace_back(Elf::Phdr{});
    Segment.p_type = Type;
    Segment.p_flags = Flags;
    Segment.p_offset = Start;
    Segment.p_vaddr = Start;
    Segment.p_paddr = Start;
    Segment.p_filesz = Size;
    Segment.p_memsz = Size;
    Segment.p_align = Alignment;
  }

  void addSegment(unsigned Type, unsigned Flags, const Elf::Shdr &Of) {
    addSegment(Type, Flags, Of.sh_offset, Of.sh_size, Of.sh_addralign);
  }

  void endLoadedSegment(unsigned Flags, uint64_t Start) {
    addSegment(PT_LOAD, Flags, Start, Bytes.size() - Start, PageBytes);
  }

  void addReadOnlySegment() {
    addSections(0);
    DynamicSymbols = addSymbolTable(".dynsym", SHT_DYNSYM, SHF_ALLOC);
    Elf::Shdr Strings = tableHeader(SHT_STRTAB, 0);
    Strings.sh_flags = SHF_ALLOC;
    place(".dynstr", Strings, Names);
    // One bucket, whose chain leads from the last symbol to the first.
    const uint32_t Count = Exported.size() + 1;
    std::vector<uint32_t> Words = {1, Count, Count - 1, 0};
    for (uint32_t Index = 1; Index < Count; ++Index)
      Words.push_back(Index - 1);
    Hash = addTable(".hash", SHT_HASH, SHF_ALLOC, DynamicSymbols, Words);
    endLoadedSegment(PF_R, 0);
  }

  void addCodeSegment() {
    const uint64_t Start = append("", PageBytes);
    addSections(SHF_EXECINSTR);
    endLoadedSegment(PF_R | PF_X, Start);
  }

  void addWritableSegment() {
    const uint64_t Start = append("", PageBytes);
    const unsigned Strings = Headers[DynamicSymbols].sh_link;
    const std::vector<std::array<uint64_t, 2>> Entries = {
        {DT_SYMTAB, Headers[DynamicSymbols].sh_addr},
        {DT_SYMENT, sizeof(Elf::Sym)},
        {DT_STRTAB, Headers[Strings].sh_addr},
        {DT_STRSZ, Headers[Strings].sh_size},
        {DT_HASH, Headers[Hash].sh_addr},
        {DT_NULL, 0}};
    Dynamic = addTable(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, Strings,
                       Entries);
    addSections(SHF_WRITE);
    endLoadedSegment(PF_R | PF_W, Start);
  }

  uint64_t addressOf(const ElfImage::Section *S) const {
    return Headers[Indices.lookup(S)].sh_addr;
  }

  /// The values are right once all sections have their places.
  std::vector<Elf::Sym> symbols() const {
    std::vector<Elf::Sym> Entries(1);
    for (const auto &[S, NameOffset] : zip_equal(Exported, NameOffsets)) {
      Elf::Sym &Entry = Entries.emplace_back(S->Entry);
      Entry.st_name = NameOffset;
      Entry.st_shndx = Indices.lookup(S->In);
      Entry.st_value += addressOf(S->In);
    }
    return Entries;
  }

  Error relocate(const ElfImage::Section &In, const ElfImage::Relocation &R) {
    if (!R.To || !Indices.contains(R.To->In))
      return createStringError("it refers to a symbol that it lacks");
    const uint64_t Place = addressOf(&In) + R.Entry.r_offset;
    const uint64_t Distance =
        addressOf(R.To->In) + R.To->Entry.st_value + R.Entry.r_addend - Place;
    switch (R.Entry.getType(/*isMips64EL=*/false)) {
    case R_AMDGPU_REL64:
      support::endian::write64le(&Bytes[Place], Distance);
      return Error::success();
    case R_AMDGPU_REL32_LO:
      support::endian::write32le(&Bytes[Place], Lo_32(Distance));
      return Error::success();
    case R_AMDGPU_REL32_HI:
      support::endian::write32le(&Bytes[Place], Hi_32(Distance));
      return Error::success();
    default:
      return createStringError("it needs the address of '" + R.To->Name + "'");
    }
  }

  const ElfImage &Object;
  std::vector<Elf::Phdr> Segments;
  std::vector<const ElfImage::Symbol *> Exported;
  std::vector<uint32_t> NameOffsets;
  /// These are indices of Headers.
  DenseMap<const ElfImage::Section *, unsigned> Indices;
  unsigned Note = 0;
  unsigned DynamicSymbols = 0;
  unsigned Hash = 0;
  unsigned Dynamic = 0;
};

} // namespace

Expected<std::string> linkAlone(StringRef Object) {
  Expected<ElfImage> Image = ElfImage::read(Object);
  if (!Image)
    return Image.takeError();
  return Linker(*Image).run();
}

} // namespace coexec::tune
