//===- LlvmVersions.h - What differs between LLVM releases ------*- C++ -*-===//
//
// A fork has the number of the release that follows its branch point, but only
// some of that release's changes: ROCm 7.2 calls itself 22, and ROCm 10 calls
// itself 23. So each interface is detected on its own. Parameters are `auto`
// where the branch that does not apply must stay uncompiled.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LLVMVERSIONS_H
#define COEXEC_LLVMVERSIONS_H

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/CommandLine.h"
#include <numeric>

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace llvm {
class MachineBlockFrequencyInfo;
class PassPlugin;
class TargetPassConfig;
#if LLVM_VERSION_MAJOR >= 24
template <typename> struct OptionalPassInfoMixin;
#else
template <typename> struct PassInfoMixin; // NOLINT(bugprone-crtp-*)
#endif
} // namespace llvm

namespace coexec::compat {

#if LLVM_VERSION_MAJOR >= 24
template <typename Pass> using OptionalPass = llvm::OptionalPassInfoMixin<Pass>;
#else
template <typename Pass> using OptionalPass = llvm::PassInfoMixin<Pass>;
#endif

// No header shows these. Each is harmless in a fork that predates it.
constexpr bool LlvmHasCoExec = LLVM_VERSION_MAJOR >= 23;
/// LLVM leaves out an s_wait_xcnt that a branch on the way makes redundant.
constexpr bool BranchesDrainTranslations = LLVM_VERSION_MAJOR >= 23;
/// A MachineModuleInfo makes its TargetMachine forget its sections and symbols,
/// so a trial compile must not give it the real one.
constexpr bool ModuleInfoResetsTarget = LLVM_VERSION_MAJOR >= 24;

template <typename Entry = llvm::SubtargetFeatureKV>
llvm::StringRef nameOf(const Entry &Feature) {
  if constexpr (requires { Feature.key(); })
    return Feature.key();
  else
    return Feature.Key;
}

/// LLVM 23 made an attribute of the feature, but ROCm 10 still has the feature.
inline bool splitsWorkgroups(const llvm::Function &F,
                             const llvm::MCSubtargetInfo &STI) {
  for (const llvm::SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
    if (nameOf(Feature) == "tgsplit")
      return STI.hasFeature(Feature.Value);
  return F.hasFnAttribute("amdgpu-tg-split");
}

template <typename Context = llvm::MCContext>
Context makeContext(const llvm::MCAsmInfo &Syntax,
                    const llvm::MCRegisterInfo &Registers,
                    const llvm::MCSubtargetInfo &STI,
                    const llvm::SourceMgr *Sources = nullptr) {
  const llvm::Triple &Target = STI.getTargetTriple();
  if constexpr (requires { Context(Target, Syntax, Registers, STI, Sources); })
    return Context(Target, Syntax, Registers, STI, Sources);
  else
    return Context(Target, &Syntax, &Registers, &STI, Sources);
}

llvm::MCTargetAsmParser *
makeTargetParser(const auto &Target, const llvm::MCSubtargetInfo &STI,
                 llvm::MCAsmParser &Parser, const llvm::MCInstrInfo &Opcodes,
                 const llvm::MCTargetOptions &Options) {
  if constexpr (requires { Target.createMCAsmParser(STI, Parser, Opcodes); })
    return Target.createMCAsmParser(STI, Parser, Opcodes);
  else
    return Target.createMCAsmParser(STI, Parser, Opcodes, Options);
}

void updateState(auto &Analysis, const llvm::MCInst &I,
                 const llvm::MCSubtargetInfo &STI, uint64_t Address) {
  if constexpr (requires { Analysis.updateState(I, &STI, Address); })
    Analysis.updateState(I, &STI, Address);
  else
    Analysis.updateState(I, Address);
}

const llvm::MCAsmInfo &syntaxOf(const auto &Context) {
  if constexpr (requires { *Context.getAsmInfo(); })
    return *Context.getAsmInfo();
  else
    return Context.getAsmInfo();
}

bool moduleAssemblyHas(const auto &Module, llvm::StringRef Word) {
  const auto &Assembly = Module.getModuleInlineAsm();
  if constexpr (requires { llvm::StringRef(Assembly); })
    return llvm::StringRef(Assembly).contains_insensitive(Word);
  else
    return llvm::any_of(Assembly, [&](const auto &Fragment) {
      return llvm::StringRef(Fragment.Asm).contains_insensitive(Word);
    });
}

void applyCodeGenFlags(auto &Module, llvm::StringRef Gpu,
                       llvm::StringRef Features) {
  using llvm::codegen::setFunctionAttributes;
  if constexpr (requires { setFunctionAttributes(Module, Gpu, Features); })
    setFunctionAttributes(Module, Gpu, Features);
  else
    setFunctionAttributes(Gpu, Features, Module);
}

/// ROCm 7.2 has no callback before code generation.
template <typename Info = llvm::PassPluginLibraryInfo>
Info withPreCodeGenCallback(Info Plugin, [[maybe_unused]] auto Callback) {
  if constexpr (requires { Plugin.PreCodeGenCallback; })
    Plugin.PreCodeGenCallback = Callback;
  return Plugin;
}

template <typename Plugin = llvm::PassPlugin>
llvm::Expected<Plugin> loadPlugin(const std::string &Path) {
  if constexpr (requires { Plugin::load(Path); })
    return Plugin::load(Path);
  else
    return Plugin::Load(Path);
}

/// Takes the name that LLVM 22 has for the pass.
inline const llvm::PassInfo *findPass(llvm::StringRef Name) {
  const llvm::PassRegistry &Passes = *llvm::PassRegistry::getPassRegistry();
  const llvm::PassInfo *Found = Passes.getPassInfo(Name);
  if (!Found && Name == "postrapseudos")
    return Passes.getPassInfo(llvm::StringRef("post-ra-pseudos"));
  return Found;
}

/// A gate that refuses some passes, and leaves the others to the next gate.
/// LLVM 24 also tells a gate the function's name.
template <typename = decltype(&llvm::OptPassGate::shouldRunPass)>
class PassFilter;

template <typename... Unit>
class PassFilter<bool (llvm::OptPassGate::*)(llvm::StringRef, Unit...) const>
    : public llvm::OptPassGate {
public:
  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef Name, Unit... Where) const override {
    return !refuses(Name) &&
           (!Next.isEnabled() || Next.shouldRunPass(Name, Where...));
  }

protected:
  explicit PassFilter(llvm::OptPassGate &Next) : Next(Next) {}
  virtual bool refuses(llvm::StringRef Name) const = 0;

  llvm::OptPassGate &Next;
};

/// Whether a flag such as -stop-after is given. In LLVM 24 only a pipeline's
/// configuration can say.
template <typename Config = llvm::TargetPassConfig, typename Machine>
bool hasLimitedPipeline(const Machine &TM) {
  if constexpr (std::is_member_function_pointer_v<
                    decltype(&Config::hasLimitedCodeGenPipeline)>) {
    llvm::legacy::PassManager Unused;
    return Config(const_cast<Machine &>(TM), Unused)
        .hasLimitedCodeGenPipeline();
  } else {
    return Config::hasLimitedCodeGenPipeline();
  }
}

template <typename Frequencies, typename Code, typename Odds, typename Nesting>
Nesting nestingTakenBy(void (Frequencies::*)(Code, Odds, const Nesting &));

/// What MachineBlockFrequencyInfo is computed from: the loops, or in LLVM 24
/// the cycles.
template <typename Frequencies = llvm::MachineBlockFrequencyInfo,
          typename LoopInfo>
decltype(auto) nestingForFrequencies(auto &MF, const LoopInfo &Loops) {
  using Nesting = decltype(nestingTakenBy(&Frequencies::calculate));
  if constexpr (std::is_same_v<Nesting, LoopInfo>) {
    return Loops;
  } else {
    Nesting Cycles;
    Cycles.compute(MF);
    return Cycles;
  }
}

/// Sets whether the readers of IR upgrade debug information, which includes
/// verifying the module. LLVM 24 keeps that flag in each context.
void setDebugInfoUpgrades(auto &Context, bool Enabled) {
  if (auto *Skips = static_cast<llvm::cl::opt<bool> *>(
          llvm::cl::getRegisteredOptions().lookup(
              "disable-auto-upgrade-debug-info"))) {
    *Skips = !Enabled;
  } else if constexpr (requires { Context.getLibraryOptions(); }) {
    const char *const Flags[] = {"coexec",
                                 Enabled ? "-auto-upgrade-debug-info=true"
                                         : "-auto-upgrade-debug-info=false"};
    parseCommandLineOptions(Context.getLibraryOptions(), Flags);
  }
}

// LLVM 22's Module::getFunctionDefs and sum_of came too late to count on in
// ROCm 7.2.

inline auto definitionsOf(llvm::Module &M) {
  return llvm::make_filter_range(
      M, [](const llvm::Function &F) { return !F.isDeclaration(); });
}

auto sumOf(const auto &Range) {
  using Number = std::remove_cvref_t<decltype(*std::begin(Range))>;
  return std::accumulate(std::begin(Range), std::end(Range), Number{});
}

} // namespace coexec::compat

#endif // COEXEC_LLVMVERSIONS_H
