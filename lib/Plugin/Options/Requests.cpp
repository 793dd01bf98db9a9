//===- Requests.cpp - Turns every request into an attribute ---------------===//

#include "coexec/Plugin/Options/Requests.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/ExpertMode.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/LoopHints.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Support/IrDigest.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

namespace coexec {
namespace {

/// A kernel's entries of the tuned file, which need not exist where the IR is
/// linked. Which of them applies depends on the optimised code.
constexpr StringRef EntriesName = "coexec-tuned-entries";
/// The digest that a kernel had before its code generator prepared it.
constexpr StringRef DigestName = "coexec-ir-digest";
/// The attributes that stand for flags, and so give way to a winner.
constexpr StringRef FlagsName = "coexec-set-by-flags";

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

void recordEntries(Module &M, StringRef DefaultGpu) {
  StringMap<TunedFile> Files;
  for (Function &F : compat::definitionsOf(M)) {
    const std::string Path = takeTunedFile(F);
    if (Path.empty())
      continue;
    const auto [File, IsNew] = Files.try_emplace(Path);
    if (IsNew)
      File->second = readWinners(Path, F);
    const TunedFile Own =
        File->second.entriesFor(F.getName(), targetOf(F, DefaultGpu).Processor);
    if (!Own.Winners.empty())
      F.addFnAttr(EntriesName, Own.serialize());
  }
}

void recordFlags(Function &F) {
  SmallVector<StringRef> Added;
  for (const auto &[Name, Value] : givenFlags()) {
    if (!F.hasFnAttribute(Name))
      Added.push_back(Name);
    addUnlessSet(F, Name, Value);
  }
  if (F.hasFnAttribute(EntriesName))
    addUnlessSet(F, FlagsName, join(Added, ","));
}

/// Whether the source or the IR has set it.
bool isOwnAttribute(const Function &F, StringRef Name) {
  return F.hasFnAttribute(Name) &&
         !is_contained(
             split(F.getFnAttribute(FlagsName).getValueAsString(), ','), Name);
}

void applyEntries(Function &F, StringRef DefaultGpu) {
  Expected<TunedFile> Entries =
      TunedFile::parse(F.getFnAttribute(EntriesName).getValueAsString());
  F.removeFnAttr(EntriesName);
  if (!Entries)
    return fail(F, EntriesName + ": " + toString(Entries.takeError()));
  const IrDigest Code = digestIr(F);
  const Attribute Original = F.getFnAttribute(DigestName);
  const TunedFile::Match Found = Entries->match(
      F.getName(),
      Original.isValid() ? Original.getValueAsString() : Code.Digest,
      targetOf(F, DefaultGpu));
  if (!Found.Warning.empty())
    warn(F, Found.Warning);
  if (!Found.Attributes)
    return;
  // Whichever strategy won, the code gets our repairs, unless its source has
  // opted out.
  if (!isOwnAttribute(F, StrategyName) || isSelected(F))
    for (Function *Reached : Code.Functions)
      addUnlessSet(*Reached, "coexec-repair", "true");
  for (const auto &[Name, Value] : *Found.Attributes)
    if (!isOwnAttribute(F, Name))
      F.addFnAttr(Name, Value);
}

void applyTunedFiles(Module &M, StringRef DefaultGpu) {
  recordAnnotations(M);
  recordEntries(M, DefaultGpu);
  for (Function &F : compat::definitionsOf(M))
    if (F.hasFnAttribute(EntriesName))
      applyEntries(F, DefaultGpu);
}

struct OptimizerPass : PassInfoMixin<OptimizerPass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!M.getTargetTriple().isAMDGCN())
      return PreservedAnalyses::all();
    recordAnnotations(M);
    recordEntries(M, "");
    for (Function &F : compat::definitionsOf(M))
      recordFlags(F);
    return PreservedAnalyses::none();
  }
};

/// lld splits the module before it generates code, and a part may then lack the
/// constants that its kernels read.
struct LinkPass : PassInfoMixin<LinkPass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!M.getTargetTriple().isAMDGCN())
      return PreservedAnalyses::all();
    applyTunedFiles(M, "");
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
    applyTunedFiles(M, DefaultGpu);
    for (Function &F : compat::definitionsOf(M)) {
      if (Error E = claimStrategyName(F))
        fail(F, toString(std::move(E)));
      if (!isSelected(F))
        continue;
      recordLoopHints(F);
      recordUnwrittenArguments(F);
    }
    return true;
  }

private:
  static inline char ID = 0;
  std::string DefaultGpu;
};

} // namespace

void recordIrDigests(Module &M) {
  const bool HasFile =
      is_contained(make_first_range(givenFlags()), "coexec-tuned");
  for (Function &F : compat::definitionsOf(M))
    if (HasFile || F.hasFnAttribute("coexec-tuned") ||
        F.hasFnAttribute(EntriesName))
      F.addFnAttr(DigestName, digestIr(F).Digest);
}

void recordRequestsInOptimizer(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(OptimizerPass());
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(LinkPass());
      });
}

void recordRequestsInCodeGen(legacy::PassManagerBase &Passes,
                             StringRef DefaultGpu) {
  Passes.add(new CodeGenPass(DefaultGpu));
}

} // namespace coexec
