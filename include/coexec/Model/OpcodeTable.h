//===- OpcodeTable.h - Rows that match opcodes by name ----------*- C++ -*-===//
//
// AMDGPU's instruction flags are private to the target and move between
// releases, while its opcode names are public and stable. So what we know of an
// opcode is in rows of globs, which are matched once for each opcode.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_OPCODETABLE_H
#define COEXEC_MODEL_OPCODETABLE_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/Support/GlobPattern.h"
#include <atomic>
#include <mutex>

namespace coexec {

/// \p Name without the lower-case suffixes of its form and its encoding.
inline llvm::StringRef stemOf(llvm::StringRef Name) {
  return Name.take_until(llvm::isLower).rtrim('_');
}

/// Globs with spaces between them. Each is tried on a whole name and on its
/// stem. One that starts with '!' makes an exception to those before it.
class NamePatterns {
public:
  explicit NamePatterns(llvm::StringRef Text) {
    for (llvm::StringRef Word : llvm::split(Text, ' ')) {
      const bool Includes = !Word.consume_front("!");
      Globs.emplace_back(cantFail(llvm::GlobPattern::create(Word, SIZE_MAX)),
                         Includes);
    }
  }

  bool match(llvm::StringRef Name) const {
    const llvm::StringRef Stem = stemOf(Name);
    for (const auto &[Glob, Includes] : reverse(Globs))
      if (Glob.match(Name) || (Stem != Name && Glob.match(Stem)))
        return Includes;
    return false;
  }

private:
  std::vector<std::pair<llvm::GlobPattern, bool>> Globs;
};

/// Applies the rows that match an opcode, in order, and keeps the result for as
/// long as the table lives. Any thread may use it.
template <typename Facts> class OpcodeTable {
public:
  using Entry = llvm::StringMapEntry<Facts>;
  struct Row {
    const char *Patterns;
    void (*Apply)(Facts &);
  };

  explicit OpcodeTable(llvm::ArrayRef<Row> Text) {
    for (const Row &R : Text)
      Rows.emplace_back(NamePatterns(R.Patterns), R.Apply);
  }

  const Entry &lookup(llvm::StringRef Name) {
    const std::scoped_lock Guard(Lock);
    const auto [Found, IsNew] = ByName.try_emplace(Name);
    if (IsNew)
      for (const auto &[Patterns, Apply] : Rows)
        if (Patterns.match(Name))
          Apply(Found->second);
    return *Found;
  }

  /// A process has one AMDGPU target, so a number always means the same.
  const Entry &lookup(unsigned Opcode, const llvm::MCInstrInfo &Names) {
    static std::vector<std::atomic<const Entry *>> ByNumber(
        Names.getNumOpcodes());
    if (!ByNumber[Opcode])
      ByNumber[Opcode] = &lookup(Names.getName(Opcode));
    return *ByNumber[Opcode];
  }

private:
  std::vector<std::pair<NamePatterns, void (*)(Facts &)>> Rows;
  std::mutex Lock;
  llvm::StringMap<Facts> ByName;
};

} // namespace coexec

#endif // COEXEC_MODEL_OPCODETABLE_H
