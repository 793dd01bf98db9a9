//===- Aliasing.cpp - May two accesses touch the same bytes? --------------===//

#include "coexec/Plugin/Constraints/Aliasing.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

using Places = SmallVector<const MachineMemOperand *, 2>;

/// Empty if LLVM has not described what \p MI does there.
Places placesIn(const MachineInstr &MI, MemorySpace Space) {
  Places Found;
  for (const MachineMemOperand *Place : MI.memoperands())
    if (Place->getAddrSpace() == AMDGPUAS::FLAT_ADDRESS ||
        (Place->getAddrSpace() == AMDGPUAS::LOCAL_ADDRESS) ==
            (Space == MemorySpace::Lds))
      Found.push_back(Place);
  return Found;
}

bool isOwnToLane(const MachineMemOperand *Place) {
  return Place->getAddrSpace() == AMDGPUAS::PRIVATE_ADDRESS;
}

bool isConstant(const MachineMemOperand *Place) {
  return Place->getAddrSpace() == AMDGPUAS::CONSTANT_ADDRESS;
}

MemoryLocation wholeObjectOf(const MachineMemOperand &Place) {
  AAMDNodes Scopes = Place.getAAInfo();
  Scopes.TBAA = Scopes.TBAAStruct = nullptr;
  return MemoryLocation::getBeforeOrAfter(Place.getValue(), Scopes);
}

} // namespace

bool mayAliasInAnyLanes(const MachineInstr &A, const MachineInstr &B,
                        MemorySpace Space, BatchAAResults &AA) {
  const Places OfA = placesIn(A, Space);
  const Places OfB = placesIn(B, Space);
  if (OfA.empty() || OfB.empty())
    return true;
  if (all_of(OfA, isConstant) || all_of(OfB, isConstant))
    return false;
  if (all_of(OfA, isOwnToLane) || all_of(OfB, isOwnToLane))
    return A.mayAlias(&AA, B, /*UseTBAA=*/false);
  for (const MachineMemOperand *X : OfA)
    for (const MachineMemOperand *Y : OfB)
      if (!X->getValue() || !Y->getValue() ||
          !AA.isNoAlias(wholeObjectOf(*X), wholeObjectOf(*Y)))
        return true;
  return false;
}

} // namespace coexec
