//===- Toolchain.cpp - Runs clang with or without CoExec ------------------===//

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Launch/Producers.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Compile/Installation.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Tune/Compile/Remarks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

Error useLauncher(Toolchain &T, bool AllowForks) {
  T.Plugin.clear();
  T.Launcher = {""};
  if (AllowForks)
    T.Launcher.emplace_back("--allow-forks");
  return toolPath("coexec-cc").moveInto(T.Launcher.front());
}

Error chooseRoute(Toolchain &T, const ToolchainRequest &Request) {
  T.ForCandidates = T.Baseline;
  T.Plugin = Request.Plugin.empty()
                 ? expectedToOptional(pluginPath()).value_or("")
                 : absolutePath(Request.Plugin);
  // A plugin that the user names is never passed over.
  if (!Request.Plugin.empty() && !Request.Compiler.empty())
    return Error::success();
  if (!T.Plugin.empty() && (T.Baseline.Path == findProgram(ownCompiler()) ||
                            !errorToBool(checkLoads(T.Baseline, T.Plugin))))
    return Error::success();
  Error Refusal = launch::checkProducer(T.Baseline.Version, Request.AllowForks);
  if (!Refusal && Request.Plugin.empty())
    return useLauncher(T, Request.AllowForks);
  const std::string Reason =
      "'" + T.Baseline.Path + "' cannot use the plugin" +
      (Refusal ? ", and " + toString(std::move(Refusal)) : "");
  if (!Request.Compiler.empty() || T.Plugin.empty() ||
      errorToBool(Compiler::find(ownCompiler()).moveInto(T.ForCandidates)))
    return createStringError(Reason);
  T.Notice = Reason +
             ". So it is only the baseline, and the winners are for '" +
             T.ForCandidates.Path + "'";
  return Error::success();
}

Error addDigests(Toolchain &T) {
  std::string Scheduler = T.Plugin;
  std::set<std::string> Files = T.Baseline.files();
  Files.merge(T.ForCandidates.files());
  Files.insert(programPath());
  if (!T.Launcher.empty()) {
    Files.insert(T.Launcher.front());
    if (Error E = toolPath("coexec-llc").moveInto(Scheduler))
      return E;
  }
  if (Error E = digestOfFile(Scheduler).moveInto(T.PluginDigest))
    return E;
  std::set<std::string> Parts = {T.Baseline.Version, T.PluginDigest};
  for (const std::string &File : Files) {
    Expected<std::string> Part = digestOfFile(File);
    if (!Part)
      return Part.takeError();
    Parts.insert(*Part);
  }
  T.Digest = digestOf(join(Parts, "\n"));
  return Error::success();
}

/// \p Record is where the remarks go; it is empty if none are needed.
CommandLine withPlugin(CommandLine Args, const std::string &Plugin,
                       const AttributeMap &Attributes,
                       const std::string &Record) {
  Args.push_back("-fpass-plugin=" + Plugin);
  if (!Record.empty())
    append_range(Args, clangRemarkFlags(Record));
  for (const auto &[Name, Value] : Attributes)
    Args.insert(Args.end(), {"-Xclang", "-mllvm", "-Xclang",
                             ("-" + Twine(Name) + "=" + Value).str()});
  return Args;
}

/// Selects \p Candidate for \p Kernels alone, as an export would.
Error writeTunedFile(StringRef Path, const CompileCommand &Command,
                     StringRef Candidate, const ChosenKernels &Kernels,
                     StringRef ModelFile) {
  Expected<TargetId> Target = TargetId::parse(Command.Gpu);
  if (!Target)
    return Target.takeError();
  TunedFile File;
  for (const auto &[Symbol, Lds] : Kernels)
    File.Winners.emplace(
        Symbol, TunedFile::Winner{
                    *Target, attributesOf(Candidate, Lds, ModelFile),
                    codeOf(Command.ForCandidates->kernels(), Symbol).Digests});
  return writeFile(Path, File.serialize());
}

CommandLine behindLauncher(const CommandLine &Args, CommandLine Launcher,
                           const AttributeMap &Attributes,
                           const std::string &Record) {
  // It is for the tuner to say which code is faster.
  Launcher.emplace_back("--force");
  if (!Attributes.contains(StrategyAttribute.str()))
    Launcher.emplace_back("--opt-in");
  if (!Record.empty())
    append_range(Launcher, launcherRemarkFlags(Record));
  for (const auto &[Name, Value] : Attributes)
    Launcher.push_back(("-" + Twine(Name) + "=" + Value).str());
  append_range(Launcher, Args);
  return Launcher;
}

} // namespace

Expected<Compiler> baselineCompiler(StringRef Named) {
  if (!Named.empty())
    return Compiler::find(Named);
  SmallVector<std::string> Choices = {rocmCompiler(), ownCompiler()};
  for (unsigned Major = LLVM_VERSION_MAJOR; Major >= launch::OldestMajor;
       --Major)
    Choices.push_back("clang-" + std::to_string(Major));
  for (const std::string &Choice : Choices)
    if (!findProgram(Choice).empty())
      return Compiler::find(Choice);
  return createStringError("neither ROCm nor clang-" +
                           Twine(launch::OldestMajor) + " to clang-" +
                           Twine(LLVM_VERSION_MAJOR) +
                           " was found; name a compiler with --compiler");
}

Expected<Toolchain> Toolchain::find(const ToolchainRequest &Request) {
  Toolchain T;
  if (Error E = baselineCompiler(Request.Compiler).moveInto(T.Baseline))
    return std::move(E);
  if (Error E = chooseRoute(T, Request))
    return std::move(E);
  if (Error E = addDigests(T))
    return std::move(E);
  return T;
}

unsigned Toolchain::backEndMajor() const {
  return Launcher.empty() ? ForCandidates.Major : LLVM_VERSION_MAJOR;
}

Error Toolchain::useModelFile(StringRef Path) {
  // This checks the sections of every GPU.
  if (Error E = applyModelFile(allGpus().front(), Path).takeError())
    return E;
  Options.ModelFile = absolutePath(Path);
  return digestOfFile(Path).moveInto(Options.ModelDigest);
}

Error CompileCommand::prepare() const {
  if (Error E = Baseline->prepare())
    return E;
  return ForCandidates->prepare();
}

FrontEnd &CompileCommand::frontEndFor(StringRef Candidate) const {
  return Candidate == Stock ? *Baseline : *ForCandidates;
}

std::string CompileCommand::digest() const {
  if (Baseline == ForCandidates && Settings.empty())
    return Baseline->digest();
  std::string Key = Baseline->digest() + ForCandidates->digest();
  for (const auto &[Name, Value] : Settings)
    Key += join_items('\n', "", Name, Value) + digestFilesAmong(Value);
  return digestOf(Key);
}

CompileCommand Toolchain::commandFor(const TuningInput &Input) const {
  const auto Own = std::make_shared<FrontEnd>(Baseline, Input, Options);
  return {Own,
          ForCandidates.Path == Baseline.Path
              ? Own
              : std::make_shared<FrontEnd>(ForCandidates, Input, Options),
          Input.Project ? Input.Project->Settings : AttributeMap(), Input.Gpu};
}

CompileResult Toolchain::compile(const CompileCommand &Command,
                                 StringRef Candidate, uint64_t DynamicLds,
                                 const ChosenKernels &Only) const {
  CommandLine Args;
  CompileResult Compiled = Command.frontEndFor(Candidate).run(Args);
  if (Compiled.Status != CompileStatus::Ok)
    return Compiled;
  // The launcher has to read the compiler's output, so that is a file.
  TemporaryFile Output, Record, Tuned;
  AttributeMap Attributes =
      attributesOf(Candidate, DynamicLds, Options.ModelFile);
  // A tuned file has its kernels repaired, whichever strategy it names. Ours
  // repairs what it schedules anyway.
  if (!isCoExec(Candidate))
    Attributes.emplace("coexec-repair", "true");
  Error Failure = Output.create("hsaco");
  if (!Failure && isCoExec(Candidate))
    Failure = Record.create("yaml");
  // The launcher verifies every kernel, so the others must not get the
  // strategy.
  const bool ReadsTunedFile =
      isCoExec(Candidate) || (Candidate != Stock && !Launcher.empty());
  if (!Failure && ReadsTunedFile && !Only.empty()) {
    Failure = Tuned.create("json");
    if (!Failure)
      Failure = writeTunedFile(Tuned.path(), Command, Candidate, Only,
                               Options.ModelFile);
    Attributes = {{"coexec-tuned", Tuned.path()}};
  }
  if (Failure)
    return {CompileStatus::NotRun, toString(std::move(Failure))};
  if (isCoExec(Candidate))
    Attributes.insert(Command.Settings.begin(), Command.Settings.end());
  if (Candidate != Stock)
    Args = Launcher.empty()
               ? withPlugin(Args, Plugin, Attributes, Record.path())
               : behindLauncher(Args, Launcher, Attributes, Record.path());
  Compiled = runCompiler(Args, Output.path(), Options.Timeout);
  if (Compiled.Status != CompileStatus::Ok)
    return Compiled;
  if (Error E = readFile(Output.path(), MaxBinaryBytes >> 20)
                    .moveInto(Compiled.Image))
    return {CompileStatus::NotRun, toString(std::move(E))};
  if (isCoExec(Candidate))
    if (Error E =
            readFunctionsSeen(Record.path()).moveInto(Compiled.SeenByPlugin))
      return {CompileStatus::NotRun, toString(std::move(E))};
  return Compiled;
}

} // namespace coexec::tune
