//===- Producers.h - Whose IR our back end may take -------------*- C++ -*-===//
//
// Another compiler's back end may work around hardware faults that ours does
// not know. So we stand in for it only where `tools/dev audit` has accounted
// for every difference between the two, or where the user accepts the risk.
//
// A producer is named by one line, with its LLVM's revision last:
//
//   Debian clang version 19.1.7 (3~deb12u1)
//   AMD clang version 22.0.0git (https://... roc-7.2.0 26014 7b800a19...)
//   Triton 3.7.1 (1f126a6d...)
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_PRODUCERS_H
#define COEXEC_COMPILE_PRODUCERS_H

#include "llvm/Support/Error.h"

namespace coexec {

/// The oldest Clang whose IR we take.
constexpr unsigned OldestMajor = 19;

/// What a producer's own back end does to its IR, and ours would not.
struct Preparation {
  /// Inlines every function that is not `noinline`.
  bool Inlines = false;
  /// Runs InferAddressSpaces, which later releases leave to the optimiser.
  bool InfersAddressSpaces = false;
  /// From gfx11, waits for every access at a barrier, with or without a fence.
  bool WaitsAtBarriers = false;
  /// Does not read "denormal-fp-math-f32", although its front end writes it.
  bool IgnoresDenormalMode = false;
};

/// From the line of `clang --version` that has it; 0 if that is not Clang's.
unsigned majorOf(llvm::StringRef Version);

/// Fails unless we may replace \p Producer's code for \p Gpu, a target ID. With
/// no GPU, it fails unless we may for some GPU.
llvm::Error checkProducer(llvm::StringRef Producer, bool AllowUnaudited,
                          llvm::StringRef Gpu = "");

Preparation preparationFor(llvm::StringRef Producer);

/// Prints a line for each audit: our LLVM's release, the other back end's name
/// and revision, and the GPUs that passed, with tabs between them.
void listAudited(llvm::raw_ostream &OS);

} // namespace coexec

#endif // COEXEC_COMPILE_PRODUCERS_H
