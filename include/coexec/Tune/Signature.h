//===- Signature.h - What a code object says of its kernels -----*- C++ -*-===//

#ifndef COEXEC_TUNE_SIGNATURE_H
#define COEXEC_TUNE_SIGNATURE_H

#include "coexec/Tune/Job.h"

namespace coexec::tune {

struct Signature {
  struct Slot {
    uint64_t Offset = 0;
    uint64_t Bytes = 0;
    bool IsPointer = false;
  };

  std::string Symbol;
  std::vector<Slot> Slots; ///< Without those that HIP fills in.
  uint64_t ArgumentBytes = 0;
  uint64_t StaticLds = 0;
  uint64_t MaxBlock = 0;

  /// Lays the arguments out, or says why they do not fit the kernel.
  llvm::Expected<Dispatch> bind(Dispatch Launch) const;
};

llvm::Expected<std::vector<Signature>> readSignatures(llvm::StringRef Image);

/// \p Name is a symbol, or a C++ name with or without its parameters.
llvm::Expected<Signature> findSignature(llvm::StringRef Image,
                                        llvm::StringRef Name);

} // namespace coexec::tune

#endif // COEXEC_TUNE_SIGNATURE_H
