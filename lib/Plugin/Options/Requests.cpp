//===- Requests.cpp - Turns every request into an attribute ---------------===//

#include "coexec/Plugin/Options/Requests.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/ExpertMode.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/LoopHints.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Support/TunedFile.h"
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

Error checkAttributes(const TextMap &Attributes) {
  for (const auto &[Name, Value] : Attributes) {
    if (Name != ExpertModeName && !isSetting(Name))
      return createStringError("'" + Name + "' is not a setting");
    if (Name == ExpertModeName && Value != "true" && Value != "false")
      return createStringError("'" + Name + "' must be true or false");
  }
  return Error::success();
}

/// Reports the file's faults at \p F, and is empty after an error.
TunedFile readWinners(StringRef Path, const Function &F) {
  TunedFile File;
  if (Error E = TunedFile::read(Path).moveInto(File))
    fail(F, toString(std::move(E)));
  for (const TunedFile::Winner &W : make_second_range(File.Winners)) {
    if (Error E = checkAttributes(W.Attributes)) {
      fail(F, toString(createFileError(Path, std::move(E))));
      return {};
    }
  }
  for (const std::string &Reason : File.Unusable)
    warn(F, Reason);
  return File;
}

TargetId targetOf(const Function &F, StringRef DefaultGpu) {
  const Attribute Gpu = F.getFnAttribute("target-cpu");
  return TargetId::withFeatures(
      Gpu.isValid() ? Gpu.getValueAsString() : DefaultGpu,
      F.getFnAttribute("target-features").getValueAsString());
}

void recordWinners(Module &M, StringRef DefaultGpu) {
  StringMap<TunedFile> Files;
  for (Function &F : compat::definitionsOf(M)) {
    const std::string Path = takeTunedFile(F);
    if (Path.empty())
      continue;
    const auto [File, IsNew] = Files.try_emplace(Path);
    if (IsNew)
      File->second = readWinners(Path, F);
    const TargetId Target = targetOf(F, DefaultGpu);
    const TunedFile::Winner *Won = File->second.nearest(F.getName(), Target);
    if (Won && !Won->Target.agreesWith(Target))
      warn(F, "it was tuned for " + Won->Target.str() +
                  " but is compiled for " + Target.str() +
                  ", so its winner is ignored");
    else if (Won)
      for (const auto &[Name, Value] : Won->Attributes)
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
