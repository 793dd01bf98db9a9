//===- Marks.cpp - Kernels whose source chooses their strategy ------------===//

#include "coexec/Tune/Compile/Marks.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Tune/Compile/Candidates.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace coexec::tune {

std::set<std::string> findOptedOut(StringRef IrPath) {
  std::set<std::string> Found;
  auto File = MemoryBuffer::getFile(IrPath);
  // Bitcode is read lazily, but text whole, so most of that is not parsed.
  if (!File || (extensionOf(IrPath) == ".ll" &&
                !(*File)->getBuffer().contains(StrategyAttribute)))
    return Found;
  LLVMContext Context;
  SMDiagnostic Ignored;
  const std::unique_ptr<Module> M =
      getLazyIRModule(std::move(*File), Ignored, Context);
  if (!M)
    return Found;
  const auto Note = [&](const Value &Function, StringRef Strategy) {
    if (!Strategy.empty() && Strategy != PlainCoExec)
      Found.emplace(Function.getName());
  };
  for (const Function &F : *M)
    Note(F, F.getFnAttribute(StrategyAttribute).getValueAsString());
  const GlobalVariable *Marks = M->getNamedGlobal("llvm.global.annotations");
  if (!Marks || !Marks->hasInitializer())
    return Found;
  for (const Use &Row : Marks->getInitializer()->operands()) {
    const auto *Fields = dyn_cast<ConstantStruct>(Row);
    if (StringRef Text; Fields && Fields->getNumOperands() >= 2 &&
                        getConstantStringInfo(Fields->getOperand(1), Text) &&
                        Text.split('=').first.trim() == StrategyAttribute)
      Note(*Fields->getOperand(0)->stripPointerCasts(),
           Text.split('=').second.trim());
  }
  return Found;
}

} // namespace coexec::tune
