//===- Splice.cpp - Some of our kernels in the compiler's object ----------===//

#include "coexec/Compile/Splicing/Splice.h"
#include "coexec/Analyze/Contest.h"
#include "coexec/Compile/Splicing/Notes.h"
#include "coexec/Compile/Splicing/Strings.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/BinaryFormat/Magic.h"

using namespace llvm;
using namespace llvm::ELF;

namespace coexec {
namespace {

using Section = ElfImage::Section;
using Symbol = ElfImage::Symbol;

/// A kernel has a descriptor, and absolute symbols such as NAME.num_vgpr.
bool belongsTo(const StringSet<> &Kernels, const Symbol &S) {
  const auto [Owner, Suffix] = StringRef(S.Name).rsplit('.');
  return Kernels.contains(S.Name) ||
         (Kernels.contains(Owner) && (Suffix == "kd" || S.Entry.isAbsolute()));
}

bool isFunction(const Symbol &S) { return S.Entry.getType() == STT_FUNC; }
bool isLocal(const Symbol &S) { return S.Entry.getBinding() == STB_LOCAL; }
bool isLoaded(const Section &S) { return (S.Header.sh_flags & SHF_ALLOC) != 0; }

class Splicer {
public:
  Splicer(ElfImage Theirs, ElfImage Ours, const SpliceChoice &Chosen)
      : Theirs(std::move(Theirs)), Ours(std::move(Ours)), Chosen(Chosen) {}

  Expected<std::string> run() {
    if (Error E = replaceMetadata(Theirs, Ours, Chosen.Kernels))
      return E;
    sortTheirSymbols();
    sortOurSymbols();
    if (Error E = bindOurReferences())
      return E;
    shareStrings(Theirs, Ours);
    Ours.Sections.remove_if(
        [](const Section &S) { return S.Header.sh_type == SHT_NOTE; });
    // Theirs come last, since their .text ends in padding that keeps the
    // prefetch of instructions within the code.
    Theirs.Sections.splice(Theirs.Sections.begin(), Ours.Sections);
    Theirs.Symbols.splice(Theirs.Symbols.end(), Ours.Symbols);
    excludeLostSections();
    dropUnusedSymbols();
    return Theirs.write();
  }

private:
  /// Relocations may still refer to it.
  void makeAnonymous(Symbol &S) {
    // Nothing calls a kernel, whereas we may have missed a call of a callee.
    if (isFunction(S) && !isLocal(S))
      LostKernels.insert(&S);
    else if (isFunction(S))
      MayBeLive.insert(S.In);
    S.Name.clear();
    S.Entry.setBindingAndType(STB_LOCAL, STT_NOTYPE);
    S.Entry.st_other = STV_DEFAULT;
    S.Entry.st_size = 0;
  }

  void sortTheirSymbols() {
    for (Symbol &S : Theirs.Symbols) {
      if (belongsTo(Chosen.Kernels, S)) {
        Replaced[S.Name] = &S;
        makeAnonymous(S);
      } else if (isLocal(S) && Chosen.TheirUnusedCallees.contains(S.Name)) {
        makeAnonymous(S);
      } else if (S.Entry.getType() != STT_FILE) {
        // Two partitions of a link may each have a local one of that name.
        const auto [Entry, IsNew] = TheirSymbols.try_emplace(S.Name, &S);
        if (!IsNew)
          Entry->second = nullptr;
      }
    }
  }

  void sortOurSymbols() {
    DenseMap<Symbol *, Symbol *> Successors;
    for (Symbol &S : Ours.Symbols) {
      if (S.Entry.isUndefined())
        continue;
      if (belongsTo(Chosen.Kernels, S)) {
        if (Symbol *Old = Replaced.lookup(S.Name))
          Successors[Old] = &S;
      } else if (isFunction(S) && Chosen.OurCallees.contains(S.Name)) {
        if (TheirSymbols.contains(S.Name))
          S.Name += OwnCopySuffix;
      } else if (isFunction(S) || !isLocal(S) || S.Entry.isAbsolute()) {
        makeAnonymous(S);
      }
    }
    // Their debug information goes on describing their code.
    for (Section &S : make_filter_range(Theirs.Sections, isLoaded))
      for (ElfImage::Relocation &R : S.Relocations)
        R.To = Successors.lookup_or(R.To, R.To);
  }

  Error bindOurReferences() {
    for (Section &S : Ours.Sections) {
      for (ElfImage::Relocation &R : S.Relocations) {
        if (!R.To || !R.To->Entry.isUndefined())
          continue;
        Symbol *Definition = TheirSymbols.lookup(R.To->Name);
        if (!Definition && isLoaded(S))
          return createStringError(
              "our code needs the symbol '" + R.To->Name +
              "', which the compiler's lacks or has twice");
        // Our back end has made up this call, as it does for a sanitizer, and
        // has not counted the callee's registers and stack.
        if (isLoaded(S) && isFunction(*Definition))
          return createStringError("our code would call the compiler's '" +
                                   R.To->Name + "'");
        R.To = Definition;
      }
    }
    Ours.Symbols.remove_if([](const Symbol &S) {
      return S.Entry.isUndefined() ||
             (S.In && S.In->Header.sh_type == SHT_NOTE);
    });
    return Error::success();
  }

  void excludeLostSections() {
    for (const Symbol &S : Theirs.Symbols)
      if (!S.Name.empty() && !StringRef(S.Name).starts_with(".L") &&
          S.Entry.getType() != STT_SECTION)
        MayBeLive.insert(S.In);
    for (Section &S : make_filter_range(Theirs.Sections, isLoaded)) {
      // Only a lost kernel's own descriptor refers to it.
      erase_if(S.Relocations, [&](const ElfImage::Relocation &R) {
        return LostKernels.contains(R.To);
      });
      for (const ElfImage::Relocation &R : S.Relocations)
        if (R.To)
          MayBeLive.insert(R.To->In);
    }
    for (const Symbol *Kernel : LostKernels) {
      // Only .text has the padding, so even --gc-sections must keep it.
      if (Kernel->In && Kernel->In->Name == ".text")
        Kernel->In->Header.sh_flags |= SHF_GNU_RETAIN;
      else if (Kernel->In && !MayBeLive.contains(Kernel->In))
        Kernel->In->Header.sh_flags |= SHF_EXCLUDE;
    }
    // The linker refuses a section, such as .stack_sizes, that describes one
    // that is gone.
    for (Section &S : Theirs.Sections)
      if (S.Linked)
        S.Header.sh_flags |= S.Linked->Header.sh_flags & SHF_EXCLUDE;
  }

  void dropUnusedSymbols() {
    DenseSet<const Symbol *> Used;
    for (const Section &S : Theirs.Sections)
      for (const ElfImage::Relocation &R : S.Relocations)
        Used.insert(R.To);
    Theirs.Symbols.remove_if(
        [&](const Symbol &S) { return S.Name.empty() && !Used.contains(&S); });
  }

  ElfImage Theirs;
  ElfImage Ours;
  const SpliceChoice &Chosen;
  StringMap<Symbol *> Replaced;
  StringMap<Symbol *> TheirSymbols; ///< Those that stay.
  DenseSet<const Symbol *> LostKernels;
  DenseSet<const Section *> MayBeLive;
};

} // namespace

bool isRelocatable(StringRef Object) {
  return identify_magic(Object) == file_magic::elf_relocatable;
}

Expected<std::string> splice(StringRef Theirs, StringRef Ours,
                             const SpliceChoice &Chosen) {
  Expected<ElfImage> Host = ElfImage::read(Theirs);
  if (!Host)
    return Host.takeError();
  Expected<ElfImage> Guest = ElfImage::read(Ours);
  if (!Guest)
    return Guest.takeError();
  return Splicer(std::move(*Host), std::move(*Guest), Chosen).run();
}

} // namespace coexec
