//===- VectorProgress.h - When a vector instruction is done -----*- C++ -*-===//
//
// In expert mode, va_vdst counts the vector instructions that have not written
// their result. Three things show that one of them is done, the surest first:
//
// 1. A wait, with only the later instructions of its own pipeline counted.
// 2. On gfx1250 after the A0 stepping, a wait with more of them counted. A WMMA
//    with a result of eight registers or more leaves the counter after all that
//    came before it, and before the plain instructions that follow it. LLVM 24
//    relies on that (llvm-project pull request 218326).
// 3. On gfx1250, distance alone. The ISA guide makes no such promise, but AMD
//    has measured how many instructions the unit holds (HWModel.cpp of
//    StinkyTofu, in ROCm/rocm-libraries), and its own kernels rely on it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_VECTORPROGRESS_H
#define COEXEC_VERIFY_VECTORPROGRESS_H

#include "coexec/Verify/FinalCode.h"
#include "coexec/Verify/Finding.h"

namespace coexec::verify {

/// One vector instruction, along one path.
class VectorProgress {
public:
  VectorProgress(const Gpu &G, const FinalInstruction &Valu);

  /// Returns whether the instruction is surely done by the time \p I issues.
  bool finishesAt(const FinalInstruction &I);

  /// The loosest wait that would make it so here.
  unsigned neededCount() const { return InPipeline - 1; }

  /// How bad it is to touch its result here, or else one of its sources.
  Severity severityOfUse(bool OfResult) const;

  bool covers(const VectorProgress &Other) const;

private:
  const Gpu *G;
  Stream Own;
  /// It is known to be outstanding only while so many are, by rules 1 and 2.
  uint8_t InPipeline = 1;
  uint8_t InOrder = 1;
  bool HoldsBackPlainOnes; ///< It is such a WMMA, or one has followed it.
  bool IsDoneInOrder = false;
  uint8_t Later = 0; ///< Vector and matrix instructions, up to a limit.
  uint8_t LaterProducts = 0;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_VECTORPROGRESS_H
