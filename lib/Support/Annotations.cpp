//===- Annotations.cpp - Settings that a source gives ---------------------===//

#include "coexec/Support/Annotations.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace coexec {

std::vector<Annotation> annotationsOf(Module &M) {
  std::vector<Annotation> All;
  const GlobalVariable *Table = M.getNamedGlobal("llvm.global.annotations");
  if (!Table || !Table->hasInitializer())
    return All;
  for (const Use &Row : Table->getInitializer()->operands()) {
    const auto *Fields = dyn_cast<ConstantStruct>(Row);
    if (!Fields || Fields->getNumOperands() < 2)
      continue;
    auto *F = dyn_cast<Function>(Fields->getOperand(0)->stripPointerCasts());
    if (StringRef Text;
        F && getConstantStringInfo(Fields->getOperand(1), Text)) {
      const auto [Name, Value] = Text.split('=');
      All.push_back({F, Name.trim(), Value.trim()});
    }
  }
  return All;
}

} // namespace coexec
