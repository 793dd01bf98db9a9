//===- LaneGroups.h - How a loop's masks divide the lanes ------*- C++ -*-===//
//
// In a loop that lanes leave one by one, EXEC and the mask of those that have
// left differ on every trip. What holds each time is how they divide the lanes:
// each lane that entered the loop is in exactly one of them. So we list the
// combinations of bits that a lane can have, give each such *group* of lanes a
// mask made of symbols, and make the loop's masks anew as unions of groups.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_LANEGROUPS_H
#define COEXEC_VALIDATE_LANEGROUPS_H

#include "coexec/Validate/Terms.h"

namespace coexec::validate {

/// What one cell or mask is at two visits of a decision.
struct Visits {
  Value Old, New;
  bool operator==(const Visits &) const = default;
};

struct LaneGroup {
  Bdd Old = Bdds::True, New = Bdds::True; ///< Its lanes at each visit.
  Value Mask = Ones;                      ///< Stands for either.
  uint32_t SetIn = 0; ///< A bit for each varying mask that has its lanes.
};

/// Divides all lanes by masks that are \p Fixed, and then by those that are
/// \p Varying. The same groups get the same masks, if \p Symbol gives the same
/// symbol for the same number. Empty if there would be too many.
llvm::SmallVector<LaneGroup>
findLaneGroups(Terms &T, llvm::ArrayRef<Value> Fixed,
               llvm::ArrayRef<Visits> Varying,
               llvm::function_ref<Value(size_t)> Symbol);

/// The mask that stands for the varying one with this \p Number.
Value unionOfGroups(Terms &T, llvm::ArrayRef<LaneGroup> Groups, size_t Number);

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_LANEGROUPS_H
