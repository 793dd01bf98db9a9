//===- Signature.h - A kernel's parameters ----------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_COMPILE_SIGNATURE_H
#define COEXEC_TUNE_COMPILE_SIGNATURE_H

#include "coexec/Tune/Input/Dispatch.h"
#include "llvm/Support/Error.h"

namespace coexec::tune {

/// What a code object's metadata says about launching one kernel.
struct Signature {
  /// One parameter's place in the kernarg segment.
  struct Slot {
    uint64_t Offset = 0;
    uint64_t Bytes = 0;
    bool IsPointer = false;
  };

  std::string Symbol;
  std::vector<Slot> Slots; ///< Without the hidden ones.
  uint64_t ArgumentBytes = 0;
  uint64_t StaticLds = 0;
  uint64_t MaxBlock = 0;

  /// Gives each argument its offset, or says why it does not fit the kernel. A
  /// struct that is passed by value takes several arguments, aligned as in C:
  /// {i8, pointer, i32} gets 0, 8 and 16. Its tail padding needs an argument
  /// too, or the next parameter's would be taken for it.
  llvm::Expected<Dispatch> bind(Dispatch Launch) const;
};

llvm::Expected<std::vector<Signature>> readSignatures(llvm::StringRef Image);

/// \p Name is a symbol, or a C++ name with or without its parameters.
llvm::Expected<Signature> findSignature(llvm::StringRef Image,
                                        llvm::StringRef Name);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_SIGNATURE_H
