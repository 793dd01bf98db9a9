//===- ElfImage.h - A relocatable object that can be edited -----*- C++ -*-===//
//
// LLVM's ObjCopy keeps its own such class private, and cannot join two objects.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_SPLICING_ELFIMAGE_H
#define COEXEC_COMPILE_SPLICING_ELFIMAGE_H

#include "llvm/Object/ELFTypes.h"
#include <list>

namespace coexec {

/// It lacks section groups, which matter only to a link with other objects
/// whose symbols are weak anyway, and the tables that are hints to the linker.
struct ElfImage {
  using Elf = llvm::object::ELF64LE;
  struct Section;

  struct Symbol {
    std::string Name;
    Elf::Sym Entry;
    Section *In = nullptr; ///< Null if the entry's index is a special one.
  };

  struct Relocation {
    Elf::Rela Entry;
    Symbol *To = nullptr;
  };

  struct Section {
    std::string Name;
    Elf::Shdr Header;
    std::string Contents;
    Section *Linked = nullptr;
    std::vector<Relocation> Relocations = {};
  };

  static llvm::Expected<ElfImage> read(llvm::StringRef Object);
  llvm::Expected<std::string> write() const;

  Elf::Ehdr Header;
  /// Lists, so that their members keep their addresses when two are joined.
  std::list<Section> Sections = {};
  std::list<Symbol> Symbols = {};
};

} // namespace coexec

#endif // COEXEC_COMPILE_SPLICING_ELFIMAGE_H
