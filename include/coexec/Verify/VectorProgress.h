//===- VectorProgress.h - When a vector instruction is done -----*- C++ -*-===//
//
// In expert mode, va_vdst counts the vector instructions that have not written
// their result. Four things say that one of them is done, the surest first:
//
// 1. A wait, with only the later instructions of its own pipeline counted.
// 2. On gfx1250 after the A0 stepping, a wait with more of them counted. A WMMA
//    with a result of eight registers or more leaves the counter after all that
//    came before it, and before the plain instructions that follow it. LLVM 24
//    relies on that (llvm-project pull request 218326).
// 3. On gfx1250, distance alone. The ISA guide makes no such promise, but AMD
//    has measured how many instructions the unit holds (HWModel.cpp of
//    StinkyTofu, in ROCm/rocm-libraries), and its own kernels rely on it.
// 4. A wait, with most kinds of f64 instruction counted as plain ones. LLVM
//    does so, but StinkyTofu gives them a pipeline of their own.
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
  unsigned neededCount() const { return Sure.Outstanding - 1; }

  /// Gives \p F, which touches its result here or else one of its sources, the
  /// severity that the other rules leave.
  void weigh(Finding &F, bool OfResult) const;

  bool covers(const VectorProgress &Other) const;

private:
  enum class Unit : uint8_t { Plain, Double, Transcendental, Matrix };

  /// One view of which later instructions cannot overtake this one.
  struct Order {
    Order(const FinalInstruction &Valu, bool OrdersProducts,
          bool MergesDoubles);

    Unit unitOf(const FinalInstruction &I) const;
    void issue(const FinalInstruction &I, unsigned Capacity);
    bool covers(const Order &Other) const;

    bool OrdersProducts; ///< Rule 2.
    bool MergesDoubles;  ///< Rule 4.
    Unit Own;
    bool HoldsBackPlainOnes; ///< It is such a WMMA, or one has followed it.
    bool IsDone = false;
    uint8_t Outstanding = 1; ///< At least, for as long as it is itself.
  };

  const Gpu *G;
  Order Sure, AfterFirstStepping, AsLlvmCounts;
  uint8_t Later = 0; ///< Vector and matrix instructions, up to a limit.
  uint8_t LaterProducts = 0;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_VECTORPROGRESS_H
