//===- TunedFile.h - The winners that coexec-tune exports -------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_TUNEDFILE_H
#define COEXEC_SUPPORT_TUNEDFILE_H

#include "coexec/Support/Serialize.h"
#include "coexec/Support/TargetId.h"

namespace coexec {

constexpr FileFormat TunedFormat = {"coexec-tuned", 1};

class TunedFile {
public:
  struct Winner {
    TargetId Target;
    TextMap Attributes;
  };

  /// The error names the file. The plugin checks the attributes.
  static llvm::Expected<TunedFile> read(llvm::StringRef Path);

  /// The winner for the processor whose settings are nearest to \p Target's,
  /// though they may still contradict them. Null if there is none.
  const Winner *nearest(llvm::StringRef Symbol, const TargetId &Target) const;

  std::multimap<std::string, Winner> Winners; ///< By symbol.
  /// Says why, for each entry that can never apply.
  std::vector<std::string> Unusable;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_TUNEDFILE_H
