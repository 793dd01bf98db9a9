//===- Paths.h - Follows every path from an instruction ---------*- C++ -*-===//
//
// Most rules have one form: an instruction opens a danger, such as a load in
// flight, that lasts until something closes it, such as a wait. So each rule
// carries a small state forward from that instruction, down both sides of every
// branch and round every loop, and looks at what it meets on the way.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_PATHS_H
#define COEXEC_VERIFY_PATHS_H

#include "coexec/Verify/FinalCode.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"
#include <variant>

namespace coexec::verify {

/// The state of a rule that needs none.
using Reached = std::monostate;

/// Whether a path in state \p A meets every danger that one in state \p B
/// would. A state that is more than a plain value says so itself.
template <typename State> bool covers(const State &A, const State &B) {
  if constexpr (std::equality_comparable<State>)
    return A == B;
  else
    return A.covers(B);
}

/// Calls `Visit(Index, State &)` for each instruction on each path from
/// \p First on, until it returns false. Where paths join, a covered one ends,
/// and so the walk does.
template <typename State, typename Visitor>
void followPathsFrom(const FinalCode &Code, unsigned First, State Initial,
                     Visitor Visit) {
  llvm::SmallVector<std::pair<unsigned, State>, 4> Open{{First, Initial}};
  llvm::SmallDenseMap<unsigned, llvm::SmallVector<State, 1>, 2> Joined;
  while (!Open.empty()) {
    auto [Index, Now] = Open.pop_back_val();
    for (; Index < Code.size(); ++Index) {
      const FinalInstruction &I = Code[Index];
      if (I.has(BranchTarget)) {
        auto &Earlier = Joined[Index];
        if (llvm::any_of(Earlier,
                         [&](const State &S) { return covers(S, Now); }))
          break;
        Earlier.push_back(Now);
      }
      if (!Visit(Index, Now))
        break;
      if (I.Target != FinalInstruction::NoTarget)
        Open.emplace_back(I.Target, Now);
      if (!I.FallsThrough)
        break;
    }
  }
}

/// The same from just after \p Opener.
template <typename State, typename Visitor>
void followPathsAfter(const FinalCode &Code, unsigned Opener,
                      const State &Initial, Visitor Visit) {
  if (Code[Opener].FallsThrough)
    followPathsFrom(Code, Opener + 1, Initial, Visit);
  if (Code[Opener].Target != FinalInstruction::NoTarget)
    followPathsFrom(Code, Code[Opener].Target, Initial, Visit);
}

} // namespace coexec::verify

#endif // COEXEC_VERIFY_PATHS_H
