//===- Baseline.h - Synchronises no less than stock's code ------*- C++ -*-===//
//
// Waves talk through memory, and no rule can tell from one function what they
// rely on. Many kernels are right only because of a wait that stock's code
// happens to have:
//
//   stock                        ours
//   ds_read v[0:3]               ds_read v[0:3]
//   s_waitcnt lgkmcnt(0)         s_barrier      <- other waves refill the tile
//   v_mfma ..., v[0:3]           s_waitcnt lgkmcnt(0)
//   s_barrier                    v_mfma ..., v[0:3]
//
// So stock's final code is the specification. An access may be in flight at a
// sync point only if it is in stock's code too, and no path may lose a cache
// invalidation or write-back. The sync points of an access are the barriers and
// the atomic or volatile stores. Two conflicting accesses of one wave are
// sync points of each other too, where the hardware does not keep them in
// order: a copy to or from LDS and an LDS access, or a scalar load and a store.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_BASELINE_H
#define COEXEC_VERIFY_BASELINE_H

#include "coexec/Verify/FinalCode.h"
#include "coexec/Verify/Finding.h"
#include "llvm/ADT/DenseSet.h"

namespace coexec::verify {

/// What the compiler knows of an access or barrier beyond its encoding.
struct Origin {
  /// The same in stock's compile and ours, and in every copy. It is 0 for what
  /// no other wave can see, such as a spill, and for all other instructions.
  unsigned Id = 0;
  bool IsOrdered = false; ///< An atomic or volatile access.
  /// A barrier that a proof or the author's promise lets global loads cross.
  bool IsLdsOnly = false;
  /// A global load of memory that is proved not to change.
  bool IsConstant = false;
};

struct AnnotatedCode {
  const FinalCode &Code;
  llvm::ArrayRef<Origin> Origins; ///< One for each instruction.
  /// For the indices of two accesses, in LDS or else in global memory.
  llvm::function_ref<bool(unsigned, unsigned, bool InLds)> MayOverlap;
};

class Baseline {
public:
  /// Rings of buffers keep an access in flight for a few rounds. Counting
  /// further would only lengthen the walks.
  static constexpr unsigned MaxRounds = 8;

  explicit Baseline(const AnnotatedCode &Stock);

  /// Whether stock's code can reach \p SyncPoint with \p Access in flight,
  /// after so many \p Rounds: barriers, and further issues of the same access.
  /// A load into registers always counts as in its round 0.
  bool isInFlight(unsigned Access, unsigned SyncPoint, unsigned Rounds) const {
    return InFlightAt.contains({Access, SyncPoint, Rounds});
  }

  std::vector<Finding> compare(const AnnotatedCode &Ours) const;

private:
  using Triple = std::tuple<unsigned, unsigned, unsigned>;

  llvm::DenseSet<Triple> InFlightAt;
  /// One instruction for each kind and scope that stock's code has.
  std::vector<FinalInstruction> CacheOperations;
  /// From and to which Id a path leads without that cache operation.
  llvm::DenseSet<Triple> WithoutCacheOperation;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_BASELINE_H
