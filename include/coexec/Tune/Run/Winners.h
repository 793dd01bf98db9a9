//===- Winners.h - What a store has to export -------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_RUN_WINNERS_H
#define COEXEC_TUNE_RUN_WINNERS_H

#include "coexec/Tune/Run/History.h"

namespace coexec::tune {

/// An entry of a tuned file.
struct Winner {
  std::string Name;
  std::string Gpu;
  Basis JudgedBy = Basis::Modelled;
  AttributeMap Attributes;
  /// The digests of the IR that it is bound to. Without them, a build takes it
  /// only as a suggestion.
  std::optional<std::vector<std::string>> Code;
  /// With it, a build can tell that the source no longer has the kernel.
  std::string Source = {};

  void fields(auto &&Field) {
    Field("name", Name);
    Field("gpu", Gpu);
    Field("basis", JudgedBy);
    Field("attributes", Attributes);
    Field("code", Code);
    Field("source", Source);
  }
};

/// One for each name, GPU and code in \p Runs, which come oldest first. A newer
/// winner replaces an older one, but a modelled one never replaces a measured
/// one. \p Warnings gets what a user of the file has to know.
llvm::Expected<std::vector<Winner>>
chooseWinners(Store &Db, llvm::ArrayRef<RunGroup> Runs,
              std::vector<std::string> &Warnings);

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_WINNERS_H
