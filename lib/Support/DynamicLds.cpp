//===- DynamicLds.cpp - Whether a launch may add LDS ----------------------===//

#include "coexec/Support/DynamicLds.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {

bool mayUseDynamicLds(const Function &F) {
  const auto PointsToLds = [](const Value &V) {
    return V.getType()->isPointerTy() &&
           V.getType()->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
  };
  const auto MayBeOurs = [&](const User *U) {
    const auto *I = dyn_cast<Instruction>(U);
    return !I || I->getFunction() == &F;
  };
  return any_of(F.args(), PointsToLds) ||
         any_of(F.getParent()->globals(), [&](const GlobalVariable &Array) {
           return PointsToLds(Array) &&
                  F.getDataLayout().getTypeAllocSize(Array.getValueType()) ==
                      0 &&
                  any_of(Array.users(), MayBeOurs);
         });
}

} // namespace coexec
