//===- Invariant.h - What holds each time a loop comes round ---*- C++ -*-===//
//
// Both programs' cells are terms over the same symbols, so one state relates
// them. To cover another visit of the same place, the state keeps the structure
// that the two visits share, and has a symbol for each pair of values that
// differ (anti-unification: Plotkin, 1970). For a rotated loop, whose target
// has yet to run the product that the source has:
//
//                 first visit         second visit             both
//   source sum    mfma(a0, 0)         mfma(a1, mfma(a0, 0))    mfma(x, y)
//   target sum    0                   mfma(a0, 0)              y
//   target tile   a0                  a1                       x
//
// Once a visit changes nothing, the state holds for any number of trips. No
// transformation has to say what it did.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_INVARIANT_H
#define COEXEC_VALIDATE_INVARIANT_H

#include "coexec/Validate/LaneGroups.h"
#include "coexec/Validate/Machine.h"
#include <list>

namespace coexec::validate {

struct State {
  Registers Source;
  Registers Target;
  /// What the source has done and the target has yet to, in the source's order.
  std::list<Event> Pending;
};

class Invariant {
public:
  /// \p Owner is not 0, and no other invariant has it. \p Code is either
  /// program.
  Invariant(Terms &T, uint32_t Owner, const Program &Code, State First);

  /// Makes it hold of \p Visit too, which has the same instructions pending.
  /// Returns whether it had to change.
  bool cover(const State &Visit);

  const State &state() const { return Held; }

private:
  class Generaliser;

  /// The mask that starts at this position among the scalars.
  Value maskAt(const Registers &R, size_t Position);
  llvm::SmallVector<Visits> findVaryingMasks(const Registers &Visit);
  /// Empty if every lane that we track is active at both visits.
  llvm::SmallVector<LaneGroup> groupLanes(const Registers &Visit,
                                          Generaliser &G);

  Terms &T;
  uint32_t Owner;
  uint32_t FirstOwnTerm; ///< No earlier term has one of its symbols.
  const Program &Code;
  State Held;
  /// Masks of the first visit that have held all active lanes at every visit.
  llvm::SmallVector<Value> Enclosing;
  llvm::SmallVector<Value> GroupSymbols;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_INVARIANT_H
