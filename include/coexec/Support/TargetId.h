//===- TargetId.h - A GPU with its settings ---------------------*- C++ -*-===//
//
// A target ID, such as gfx942:sramecc+:xnack-, names a processor and the
// settings that code for it relies on. Code that leaves a setting out runs
// under both. AMDGPUUsage defines it, under "Target ID".
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_TARGETID_H
#define COEXEC_SUPPORT_TARGETID_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <optional>

namespace coexec {

struct TargetId {
  /// Takes either case, and the settings in any order.
  static llvm::Expected<TargetId> parse(llvm::StringRef Text);

  /// \p Features is a list such as "+wavefrontsize64,-xnack".
  static TargetId withFeatures(llvm::StringRef Processor,
                               llvm::StringRef Features);

  /// As Clang spells it.
  std::string str() const;
  /// Its settings as target features, such as "+sramecc,-xnack".
  std::string features() const;
  /// Whether no setting is on in one and off in the other.
  bool agreesWith(const TargetId &Other) const;

  bool operator==(const TargetId &) const = default;

  std::string Processor;
  std::optional<bool> Sramecc = std::nullopt;
  std::optional<bool> Xnack = std::nullopt;
};

inline llvm::StringRef processorOf(llvm::StringRef Target) {
  return Target.split(':').first;
}

} // namespace coexec

#endif // COEXEC_SUPPORT_TARGETID_H
