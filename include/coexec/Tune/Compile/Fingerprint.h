//===- Fingerprint.h - Tells compiled kernels apart -------------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_FINGERPRINT_H
#define COEXEC_TUNE_COMPILE_FINGERPRINT_H

#include "coexec/Support/Serialize.h"
#include "coexec/Tune/Recording/Recording.h"

namespace coexec::tune {

/// The digests by which a compiled kernel is matched to a recorded one, or to
/// another candidate's.
struct Fingerprint {
  std::string Parameters;
  std::string Code;    ///< Of its own instructions, as a recording has it.
  std::string Helpers; ///< Of those of all functions that it might call.

  bool operator==(const Fingerprint &) const = default;
  void fields(auto &&Field) {
    Field("parameters", Parameters);
    Field("code", Code);
    Field("helpers", Helpers);
  }
};

std::string digestOfParameters(const std::vector<RecordedParameter> &All);

/// For each kernel of a code object, by symbol.
llvm::Expected<std::map<std::string, Fingerprint>>
fingerprintsOf(llvm::StringRef Image);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_FINGERPRINT_H
