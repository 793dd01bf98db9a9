//===- TunedFile.h - The winners that coexec-tune exports -------*- C++ -*-===//
//
// An entry is bound to the code that it was tuned on, by digests of its IR.
// One without digests may be meant for another kernel of the same name, or for
// an earlier version. It only suggests what to try, and the usual checks
// decide.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_TUNEDFILE_H
#define COEXEC_SUPPORT_TUNEDFILE_H

#include "coexec/Support/Serialize.h"
#include "coexec/Support/TargetId.h"

namespace coexec {

/// A plugin that reads only version 1 would apply a winner to other code, and
/// without the repairs that it may need.
constexpr FileFormat TunedFormat = {"coexec-tuned", 2};

/// What LLVM 22 and 23 both have, apart from their default.
constexpr llvm::StringRef LlvmStrategies[] = {
    "max-ilp", "max-memory-clause", "iterative-ilp", "iterative-maxocc",
    "iterative-minreg"};

/// Whether it is one of those, the default, or ours. LLVM takes any other name
/// for its default, and says nothing.
bool isKnownStrategy(llvm::StringRef Name);

/// Whether \p Attributes have the setting \p Name, with a value that turns it
/// on.
bool turnsOn(const TextMap &Attributes, llvm::StringRef Name);

class TunedFile {
public:
  struct Winner {
    TargetId Target;
    TextMap Attributes;
    /// The digest of the IR that was tuned, and then of the same source as
    /// other kinds of build optimise it. Empty if the entry is unbound.
    std::vector<std::string> Code;
    std::string Source = {}; ///< Where the tuner found the kernel, if known.
  };

  /// What the file says of one kernel.
  struct Match {
    std::optional<TextMap> Attributes = {}; ///< Empty if no entry applies.
    bool IsBound = false;
    /// Why an entry, or a part of one, is ignored. It calls the kernel "it".
    std::string Warning = {};
  };

  /// The error names the file. The plugin checks the attributes.
  static llvm::Expected<TunedFile> read(llvm::StringRef Path);
  static llvm::Expected<TunedFile> parse(llvm::StringRef Text);
  /// As version 1, which any plugin that the tuner is to try can read.
  std::string serialize() const;

  /// Its entries for this name and processor, whatever their code.
  TunedFile entriesFor(llvm::StringRef Symbol, llvm::StringRef Processor) const;

  /// \p Digest is of the kernel's optimised IR.
  Match match(llvm::StringRef Symbol, llvm::StringRef Digest,
              const TargetId &Target) const;

  /// Warnings of the entries that seem meant for \p Source, but fit none of its
  /// \p Kernels. Most entries that fit none are for a project's other sources.
  std::vector<std::string> findStrays(llvm::StringRef Source,
                                      llvm::ArrayRef<llvm::StringRef> Kernels,
                                      llvm::StringRef Processor) const;

  std::multimap<std::string, Winner> Winners; ///< By symbol.
  /// Says why, for each entry that can never apply.
  std::vector<std::string> Unusable;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_TUNEDFILE_H
