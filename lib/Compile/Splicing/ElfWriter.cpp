//===- ElfWriter.cpp - Lays out the sections of an ELF file ---------------===//

#include "coexec/Compile/Splicing/ElfWriter.h"
#include <cstring>

using namespace llvm;
using namespace llvm::ELF;

namespace coexec {

ElfWriter::Elf::Shdr ElfWriter::tableHeader(unsigned Type, size_t EntryBytes) {
  Elf::Shdr Header{};
  Header.sh_type = Type;
  Header.sh_entsize = EntryBytes;
  Header.sh_addralign = alignof(uint64_t);
  return Header;
}

uint64_t ElfWriter::append(StringRef Contents, uint64_t Alignment) {
  Bytes.resize(alignTo(Bytes.size(), std::max<uint64_t>(Alignment, 1)));
  Bytes += Contents;
  return Bytes.size() - Contents.size();
}

uint32_t ElfWriter::addName(StringRef Name) {
  const uint32_t Offset = Name.empty() ? 0 : Names.size();
  if (!Name.empty())
    Names.append(Name).push_back('\0');
  return Offset;
}

unsigned ElfWriter::addSection(StringRef Name, Elf::Shdr Header,
                               StringRef Contents) {
  Header.sh_offset = append(Contents, Header.sh_addralign);
  Header.sh_name = addName(Name);
  if (Header.sh_type != SHT_NOBITS)
    Header.sh_size = Contents.size();
  Headers.push_back(Header);
  return Headers.size() - 1;
}

std::string ElfWriter::finish(Elf::Ehdr Header) {
  // The table holds its own name too.
  const uint32_t OwnName = addName(".strtab");
  Header.e_shstrndx = addSection("", tableHeader(SHT_STRTAB, 0), Names);
  Headers.back().sh_name = OwnName;
  Header.e_shnum = Headers.size();
  Header.e_shoff = append(bytesOf(Headers), alignof(uint64_t));
  std::memcpy(Bytes.data(), &Header, sizeof Header);
  return std::move(Bytes);
}

} // namespace coexec
