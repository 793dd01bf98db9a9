//===- ElfWriter.h - Lays out the sections of an ELF file -------*- C++ -*-===//

#ifndef COEXEC_COMPILE_SPLICING_ELFWRITER_H
#define COEXEC_COMPILE_SPLICING_ELFWRITER_H

#include "llvm/Object/ELFTypes.h"
#include <vector>

namespace coexec {

/// The sections follow one another in the order in which they are added. They
/// share one table of names with the symbols.
class ElfWriter {
public:
  using Elf = llvm::object::ELF64LE;

  /// Leaves room for the headers of that many segments.
  explicit ElfWriter(unsigned Segments = 0)
      : Bytes(sizeof(Elf::Ehdr) + Segments * sizeof(Elf::Phdr), '\0') {}

  template <typename T>
  static llvm::StringRef bytesOf(const std::vector<T> &Entries) {
    return {reinterpret_cast<const char *>(Entries.data()),
            Entries.size() * sizeof(T)};
  }
  static Elf::Shdr tableHeader(unsigned Type, size_t EntryBytes);

  /// Returns where \p Contents start.
  uint64_t append(llvm::StringRef Contents, uint64_t Alignment);
  /// Returns its offset in Names.
  uint32_t addName(llvm::StringRef Name);
  /// Returns its index in Headers.
  unsigned addSection(llvm::StringRef Name, Elf::Shdr Header,
                      llvm::StringRef Contents);
  /// Adds Names as the last section, and then the headers.
  std::string finish(Elf::Ehdr Header);

  std::string Bytes;
  std::string Names = std::string(1, '\0');
  std::vector<Elf::Shdr> Headers = std::vector<Elf::Shdr>(1);
};

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_ELFWRITER_H
