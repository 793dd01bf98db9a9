//===- Memory.cpp - Accesses that may alias keep their order --------------===//

#include "coexec/Check/Reordering.h"
#include "llvm/Analysis/AliasAnalysis.h"

using namespace llvm;

namespace coexec {
namespace {

struct Touch {
  const MachineInstr *MI;
  size_t OldPosition;
  unsigned NewPosition;
  bool Writes;
  bool Described; ///< Its memory operands cover this segment.
};

/// What \p MI does to LDS, or else to all other memory.
std::optional<Touch> touchOf(const MachineInstr &MI, size_t OldPosition,
                             unsigned NewPosition, bool Lds) {
  const StringRef Name = opcodeOf(MI);
  // Some waits claim to load and store. What may cross them is a matter of
  // sides.
  if (!MI.mayLoadOrStore(MachineInstr::IgnoreBundle) || MI.isInlineAsm() ||
      Name.starts_with("S_WAIT"))
    return std::nullopt;
  if (Name.contains("_LDS")) {
    const bool IntoLds = Name.contains("LOAD");
    return Touch{&MI, OldPosition, NewPosition, IntoLds == Lds, Lds};
  }
  if (Name.starts_with("DS_") != Lds && !Name.starts_with("FLAT_"))
    return std::nullopt;
  return Touch{&MI, OldPosition, NewPosition,
               MI.mayStore(MachineInstr::IgnoreBundle), true};
}

bool areDisjoint(const Touch &A, const Touch &B, BatchAAResults &AA) {
  return A.Described && B.Described &&
         (!A.MI->mayAlias(&AA, *B.MI, /*UseTBAA=*/true) ||
          !B.MI->mayAlias(&AA, *A.MI, /*UseTBAA=*/true));
}

} // namespace

std::optional<Violation> checkMemory(const Reordering &R, AAResults &AA,
                                     Seam Between) {
  BatchAAResults Aliases(AA);
  for (const bool Lds : {true, false}) {
    // The earlier accesses, by new position: those that one has passed are
    // last.
    std::vector<Touch> Reads;
    std::vector<Touch> Writes;
    for (const auto [Was, MI, Position] : enumerate(R.Before, R.NewPosition)) {
      const std::optional<Touch> Later = touchOf(*MI, Was, Position, Lds);
      if (!Later)
        continue;
      const auto FirstPassed = [&](std::vector<Touch> &List) {
        return partition_point(List, [&](const Touch &T) {
          return T.NewPosition < Later->NewPosition;
        });
      };
      for (std::vector<Touch> *List : {&Reads, &Writes}) {
        if (List == &Reads && !Later->Writes)
          continue;
        for (const Touch &Earlier : make_range(FirstPassed(*List), List->end()))
          if (Between.mayLieBetween(Earlier.OldPosition, Was) ||
              !areDisjoint(Earlier, *Later, Aliases))
            return Violation{MI, "passes " + quote(*Earlier.MI) +
                                     ", which it may alias"};
      }
      std::vector<Touch> &Own = Later->Writes ? Writes : Reads;
      Own.insert(FirstPassed(Own), *Later);
    }
  }
  return std::nullopt;
}

} // namespace coexec
