//===- MatrixWork.cpp - Finds matrix work in source and IR ----------------===//

#include "coexec/Support/MatrixWork.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace coexec {

bool isMatrixWork(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return false;
  const Value *Callee = Call->getCalledOperand();
  const auto *Assembly = dyn_cast<InlineAsm>(Callee);
  return mayNameMatrixWork(Assembly ? StringRef(Assembly->getAsmString())
                                    : Callee->getName());
}

} // namespace coexec
