//===- Requests.cpp - Turns every request into an attribute ---------------===//

#include "coexec/Plugin/Options/Requests.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Plugin/Host/CallbackPass.h"
#include "coexec/Plugin/Host/Diagnostics.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/IdleRequests.h"
#include "coexec/Plugin/Options/LoopHints.h"
#include "coexec/Plugin/Options/Settings.h"
#include "coexec/Plugin/Options/UnwrittenArguments.h"
#include "coexec/Support/Annotations.h"
#include "coexec/Support/IrDigest.h"
#include "coexec/Support/TunedFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Module.h"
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

void recordAnnotations(Module &M) {
  for (const auto &[F, Name, Value] : annotationsOf(M))
    if (isSetting(Name))
      addUnlessSet(*F, Name, Value);
    else if (Name.starts_with("coexec-"))
      fail(*F, "'" + Name + "' is not a setting");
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

void warnOfStrays(const TunedFile &File, StringRef Path, const Module &M,
                  StringRef Processor) {
  SmallVector<StringRef> Kernels;
  for (const Function &F : M)
    if (!F.isDeclaration() && F.getCallingConv() == CallingConv::AMDGPU_KERNEL)
      Kernels.push_back(F.getName());
  for (const std::string &Stray :
       File.findStrays(M.getSourceFileName(), Kernels, Processor))
    M.getContext().diagnose(
        DiagnosticInfoGeneric("coexec: '" + Path + "': " + Stray, DS_Warning));
}

void recordEntries(Module &M, StringRef DefaultGpu) {
  StringMap<TunedFile> Files;
  for (Function &F : compat::definitionsOf(M)) {
    const std::string Path = takeTunedFile(F);
    if (Path.empty())
      continue;
    const auto [File, IsNew] = Files.try_emplace(Path);
    const std::string Processor = targetOf(F, DefaultGpu).Processor;
    if (IsNew) {
      File->second = readWinners(Path, F);
      warnOfStrays(File->second, Path, M, Processor);
    }
    const TunedFile Own = File->second.entriesFor(F.getName(), Processor);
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

/// Call it once the entry has been applied.
Tuning tuningOf(const Function &F, const TextMap &Entry, bool IsBound) {
  const auto Strategy = Entry.find(StrategyName.str());
  if ((Strategy == Entry.end() || Strategy->second == "default") &&
      !turnsOn(Entry, ExpertModeName))
    return Tuning::Stock;
  const bool IsOverridden = any_of(Entry, [&](const auto &Setting) {
    return F.getFnAttribute(Setting.first).getValueAsString() != Setting.second;
  });
  const bool IsForOtherLaunch = any_of(givenFlags(), [&](const auto &Flag) {
    const auto Tuned = Entry.find(Flag.first.str());
    return is_contained(
               {"coexec-block-size", "coexec-dynamic-lds", "coexec-trips"},
               Flag.first) &&
           Tuned != Entry.end() && Tuned->second != Flag.second;
  });
  return IsBound && !IsOverridden && !IsForOtherLaunch ? Tuning::Proven
                                                       : Tuning::Suggested;
}

void warnIfMarksDiffer(const Function &F, const TextMap &Entry) {
  SmallVector<std::string> Clashes;
  for (const auto &[Name, Won] : Entry) {
    const StringRef Own = F.getFnAttribute(Name).getValueAsString();
    // A kernel that opts out was tuned with the strategy that it asks for.
    const bool IsStock =
        Name == StrategyName && Won == "default" && !isSelected(F);
    if (isOwnAttribute(F, Name) && Own != Won && !IsStock)
      Clashes.push_back(
          (Name + "=" + Own + " prevails over the tuner's " + Won).str());
  }
  if (!Clashes.empty())
    warn(F, "its own " + join(Clashes, ", and "));
}

void applyEntries(Function &F, StringRef DefaultGpu, TunedKernels &Tuned) {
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
  warnIfMarksDiffer(F, *Found.Attributes);
  // Whichever strategy won, the code gets our repairs, unless its source has
  // opted out.
  if (!isOwnAttribute(F, StrategyName) || isSelected(F))
    for (Function *Reached : Code.Functions)
      addUnlessSet(*Reached, "coexec-repair", "true");
  for (const auto &[Name, Value] : *Found.Attributes)
    if (!isOwnAttribute(F, Name))
      F.addFnAttr(Name, Value);
  // The matrix work may be in a callee, which the guard keeps from any loss.
  if (isSelected(F))
    for (Function *Reached : Code.Functions)
      addUnlessSet(*Reached, StrategyName, "coexec");
  Tuned[&F] = tuningOf(F, *Found.Attributes, Found.IsBound);
}

template <void (*Run)(Module &)>
struct OptimizerPass : compat::OptionalPass<OptimizerPass<Run>> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if (!M.getTargetTriple().isAMDGCN())
      return PreservedAnalyses::all();
    Run(M);
    return PreservedAnalyses::none();
  }
  static void addTo(ModulePassManager &Passes, OptimizationLevel) {
    Passes.addPass(OptimizerPass());
  }
};

void recordAtStart(Module &M) {
  recordAnnotations(M);
  recordEntries(M, "");
  for (Function &F : compat::definitionsOf(M))
    recordFlags(F);
}

/// lld splits the module before it generates code, and a part may then lack the
/// constants that its kernels read.
void applyAtLink(Module &M) { applyRequests(M, ""); }

/// LLVM reads the maximum before it selects instructions. A bad setting is
/// reported later.
void liftWavesIfAsked(Function &F) {
  constexpr StringRef Name = "amdgpu-waves-per-eu";
  const auto [Least, Most] =
      F.getFnAttribute(Name).getValueAsString().split(',');
  if (!Most.empty() &&
      expectedToOptional(readSettings(F)).value_or(Settings()).LiftsWaves)
    F.addFnAttr(Name, Least);
}

void prepareForCodeGen(StringRef DefaultGpu, Module &M) {
  applyRequests(M, DefaultGpu);
  for (Function &F : compat::definitionsOf(M)) {
    if (Error E = claimStrategyName(F))
      fail(F, toString(std::move(E)));
    if (!isSelected(F))
      continue;
    liftWavesIfAsked(F);
    recordLoopHints(F);
    recordUnwrittenArguments(F);
  }
}

} // namespace

TunedKernels applyRequests(Module &M, StringRef DefaultGpu) {
  recordAnnotations(M);
  recordEntries(M, DefaultGpu);
  TunedKernels Tuned;
  for (Function &F : compat::definitionsOf(M))
    if (F.hasFnAttribute(EntriesName))
      applyEntries(F, DefaultGpu, Tuned);
  warnOfIdleRequests(M, DefaultGpu);
  return Tuned;
}

void holdToLimit(Function &F, StringRef Name, uint64_t Value) {
  const std::string Limit = std::to_string(Value);
  const Attribute Own = F.getFnAttribute(Name);
  if (Own.isValid() && Own.getValueAsString().trim() != Limit)
    warn(F, "its own " + Name + "=" + Own.getValueAsString() +
                " prevails over the " + Limit + " of the compiler's code");
  if (!is_contained(make_first_range(givenFlags()), Name))
    addUnlessSet(F, Name, Limit);
}

void recordIrDigests(Module &M) {
  const bool HasFile =
      is_contained(make_first_range(givenFlags()), "coexec-tuned");
  for (Function &F : compat::definitionsOf(M))
    if (HasFile || F.hasFnAttribute("coexec-tuned") ||
        F.hasFnAttribute(EntriesName))
      F.addFnAttr(DigestName, digestIr(F).Digest);
}

void recordRequestsInOptimizer(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(OptimizerPass<recordAtStart>::addTo);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      OptimizerPass<applyAtLink>::addTo);
}

void recordRequestsInCodeGen(legacy::PassManagerBase &Passes,
                             StringRef DefaultGpu) {
  Passes.add(new ModuleCallbackPass(
      "CoExec requests", std::bind_front(prepareForCodeGen, DefaultGpu.str())));
}

} // namespace coexec
