//===- Memory.cpp - Accesses that may alias keep their order --------------===//

#include "coexec/Check/Reordering.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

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
  std::optional<Touch> Found;
  if (isConstantLoad(MI))
    return Found;
  for (const Action &A : actionsOf(MI)) {
    const bool Copies = A.Opcode->has(verify::CopiesLds);
    const bool Reaches = Copies || A.Opcode->has(verify::Flat) ||
                         (A.Opcode->Runs == verify::Pipeline::Lds) == Lds;
    // Some waits claim to load and store, but are left to checkCrossings().
    if (!(A.Loads || A.Stores) || A.Opcode->has(verify::Wait) || !Reaches)
      continue;
    const bool Writes =
        Copies ? A.Opcode->has(verify::FillsLds) == Lds : A.Stores;
    Found = {&MI, OldPosition, NewPosition, Writes || (Found && Found->Writes),
             Lds || !Copies};
  }
  return Found;
}

bool isOnlyIn(const MachineInstr &MI, unsigned AddressSpace) {
  return !MI.memoperands_empty() &&
         all_of(MI.memoperands(), [&](const MachineMemOperand *Place) {
           return Place->getAddrSpace() == AddressSpace;
         });
}

} // namespace

bool touchSeparateObjects(const MachineInstr &A, const MachineInstr &B,
                          bool InLds, BatchAAResults &AA) {
  for (const auto &[One, Other] : {std::pair(&A, &B), std::pair(&B, &A)}) {
    if (isOnlyIn(*One, AMDGPUAS::CONSTANT_ADDRESS))
      return true;
    // Scratch is the only memory in which one lane's addresses tell all.
    if (isOnlyIn(*One, AMDGPUAS::PRIVATE_ADDRESS))
      return !A.mayAlias(&AA, B, /*UseTBAA=*/false) ||
             !B.mayAlias(&AA, A, /*UseTBAA=*/false);
  }
  const auto Matters = [&](const MachineMemOperand *Place) {
    const unsigned Space = Place->getAddrSpace();
    return InLds ? Space == AMDGPUAS::LOCAL_ADDRESS ||
                       Space == AMDGPUAS::FLAT_ADDRESS
                 : Space != AMDGPUAS::LOCAL_ADDRESS;
  };
  const auto Anywhere = [](const MachineMemOperand *Place) {
    AAMDNodes Scopes;
    Scopes.Scope = Place->getAAInfo().Scope;
    Scopes.NoAlias = Place->getAAInfo().NoAlias;
    Scopes.NoAliasAddrSpace = Place->getAAInfo().NoAliasAddrSpace;
    return MemoryLocation(Place->getValue(),
                          LocationSize::beforeOrAfterPointer(), Scopes);
  };
  bool Compared = false;
  for (const MachineMemOperand *X :
       make_filter_range(A.memoperands(), Matters)) {
    for (const MachineMemOperand *Y :
         make_filter_range(B.memoperands(), Matters)) {
      if (!X->getValue() || !Y->getValue() ||
          (!AA.isNoAlias(Anywhere(X), Anywhere(Y)) &&
           !AA.isNoAlias(Anywhere(Y), Anywhere(X))))
        return false;
      Compared = true;
    }
  }
  return Compared;
}

bool isAtomicOrVolatile(const MachineInstr &MI) {
  // LLVM describes some atomics, such as an arrival at a barrier in LDS, as a
  // plain load and store.
  const verify::Meaning &Opcode = meaningOf(MI);
  if (Opcode.has(verify::Atomic) || (Opcode.Runs == verify::Pipeline::Lds &&
                                     MI.mayLoad(MachineInstr::IgnoreBundle) &&
                                     MI.mayStore(MachineInstr::IgnoreBundle)))
    return true;
  return any_of(MI.memoperands(), [](const MachineMemOperand *Place) {
    return Place->isAtomic() || Place->isVolatile();
  });
}

std::optional<Violation> checkMemory(const Reordering &R, AAResults &AA,
                                     IterationBoundary Boundary) {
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
          if (Boundary.mayLieBetween(Earlier.OldPosition, Was) ||
              !Earlier.Described || !Later->Described ||
              !touchSeparateObjects(*Earlier.MI, *MI, Lds, Aliases))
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
