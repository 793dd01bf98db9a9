//===- Screening.h - What the rival's code alone shows ----------*- C++ -*-===//
//
// Most files have nothing to gain, so a launcher asks this before it starts our
// back end. It needs none of LLVM's flags, and so runs in any process.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_SCREENING_H
#define COEXEC_COMPILE_SCREENING_H

#include "coexec/Analyze/Contest.h"
#include "coexec/Support/TunedFile.h"

namespace coexec {

constexpr llvm::StringRef NoMatrixWork = "it has no matrix instructions";

/// Fails if the judge cannot read all of \p Code, which nothing may then
/// replace.
llvm::Error checkReadable(const JudgedObject &Code);

/// The functions of \p Code that are kernels.
llvm::Expected<std::vector<const Contestant *>>
findKernels(const JudgedObject &Code);

struct Screening {
  /// Why compile() would keep the rival whatever its IR; empty if it may not.
  llvm::StringRef Obstacle;
  JudgedObject Rival;
  /// At least those that compile() would try, whatever their IR.
  std::vector<std::string> Kernels = {};
};

/// \p Gpu is the processor of \p Rival, for which \p Tuned may have entries.
llvm::Expected<Screening> screen(llvm::StringRef Rival, llvm::StringRef Gpu,
                                 const TunedFile &Tuned, bool Force);

} // namespace coexec

#endif // COEXEC_COMPILE_SCREENING_H
