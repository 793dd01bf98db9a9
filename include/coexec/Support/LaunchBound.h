//===- LaunchBound.h - The block sizes that a kernel takes ------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_LAUNCHBOUND_H
#define COEXEC_SUPPORT_LAUNCHBOUND_H

#include <string>

namespace llvm {
class Function;
} // namespace llvm

namespace coexec {

/// The work-items that a workgroup may have.
struct LaunchBound {
  unsigned Least = 1;
  unsigned Most = 1024;

  static LaunchBound of(const llvm::Function &F);

  bool allows(unsigned BlockSize) const {
    return Least <= BlockSize && BlockSize <= Most;
  }
  /// Such as "256" or "1 to 256".
  std::string describe() const;

  bool operator==(const LaunchBound &) const = default;
};

} // namespace coexec

#endif // COEXEC_SUPPORT_LAUNCHBOUND_H
