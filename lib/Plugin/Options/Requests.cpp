//===- Requests.cpp - Turns every request into an attribute ---------------===//

#include "coexec/Plugin/Options/Requests.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/LoopHints.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Plugin/Options/TunedFile.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace coexec {
namespace {

void addUnlessSet(Function &F, StringRef Name, StringRef Value) {
  if (!F.hasFnAttribute(Name))
    F.addFnAttr(Name, Value);
}

/// From __attribute__((annotate("name=value"))).
void recordAnnotations(Module &M) {
  const GlobalVariable *Table = M.getNamedGlobal("llvm.global.annotations");
  if (!Table || !Table->hasInitializer())
    return;
  for (const Use &Row : Table->getInitializer()->operands()) {
    const auto *Fields = dyn_cast<ConstantStruct>(Row);
    if (!Fields || Fields->getNumOperands() < 2)
      continue;
    auto *F = dyn_cast<Function>(Fields->getOperand(0)->stripPointerCasts());
    StringRef Text;
    if (!F || !getConstantStringInfo(Fields->getOperand(1), Text))
      continue;
    const auto [Name, Value] = Text.split('=');
    if (isSetting(Name.trim()))
      addUnlessSet(*F, Name.trim(), Value.trim());
    else if (Name.starts_with("coexec-"))
      fail(*F, "'" + Name + "' is not a setting");
  }
}

void recordWinners(Module &M, StringRef DefaultGpu) {
  StringMap<TunedKernels> Files;
  for (Function &F : compat::definitionsOf(M)) {
    const std::string Path = takeTunedFile(F);
    if (Path.empty())
      continue;
    const auto [File, IsNew] = Files.try_emplace(Path);
    if (IsNew)
      if (Error E = readTunedFile(Path).moveInto(File->second))
        fail(F, toString(std::move(E)));
    const Attribute Own = F.getFnAttribute("target-cpu");
    const StringRef Gpu = Own.isValid() ? Own.getValueAsString() : DefaultGpu;
    if (const auto Won = File->second.find({F.getName().str(), Gpu.str()});
        Won != File->second.end())
      for (const auto &[Name, Value] : Won->second)
        addUnlessSet(F, Name, Value);
  }
}

struct OptimizerPass : PassInfoMixin<OptimizerPass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!M.getTargetTriple().isAMDGCN())
      return PreservedAnalyses::all();
    recordAnnotations(M);
    recordWinners(M, "");
    for (Function &F : compat::definitionsOf(M))
      for (const auto &[Name, Value] : givenFlags())
        addUnlessSet(F, Name, Value);
    return PreservedAnalyses::none();
  }
};

class CodeGenPass final : public ModulePass {
public:
  explicit CodeGenPass(StringRef DefaultGpu)
      : ModulePass(ID), DefaultGpu(DefaultGpu) {}

  StringRef getPassName() const override { return "CoExec requests"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }

  bool runOnModule(Module &M) override {
    recordAnnotations(M);
    recordWinners(M, DefaultGpu);
    for (Function &F : compat::definitionsOf(M)) {
      if (Error E = claimStrategyName(F))
        fail(F, toString(std::move(E)));
      if (isSelected(F))
        recordLoopHints(F);
    }
    return true;
  }

private:
  static inline char ID = 0;
  std::string DefaultGpu;
};

} // namespace

void recordRequestsInOptimizer(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(OptimizerPass());
      });
}

void recordRequestsInCodeGen(legacy::PassManagerBase &Passes,
                             StringRef DefaultGpu) {
  Passes.add(new CodeGenPass(DefaultGpu));
}

} // namespace coexec
