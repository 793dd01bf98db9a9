//===- Toolchain.cpp - Runs clang with or without CoExec ------------------===//

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/Probe.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

Error chooseRoute(Toolchain &T, const ToolchainRequest &Request) {
  // A plugin that the user names is never passed over. The default compiler is
  // then the one that loads it.
  if (!Request.Plugin.empty()) {
    T.Plugin = absolutePath(Request.Plugin);
    if (Request.Compiler.empty() && errorToBool(checkLoads(T.Clang, T.Plugin)))
      return Compiler::find(ownCompiler()).moveInto(T.Clang);
    return Error::success();
  }
  if (const auto Own = expectedToOptional(pluginPath());
      Own && (T.Clang.Path == findProgram(ownCompiler()) ||
              !errorToBool(checkLoads(T.Clang, *Own)))) {
    T.Plugin = *Own;
    return Error::success();
  }
  if (Error E = checkProducer(T.Clang.Version, Request.AllowForks))
    return createStringError(
        "'" + T.Clang.Path + "' cannot use the plugin, and " +
        toString(std::move(E)) +
        ". If you build with another compiler, name it with --compiler");
  T.Launcher = {""};
  if (Request.AllowForks)
    T.Launcher.emplace_back("--allow-forks");
  return toolPath("coexec-cc").moveInto(T.Launcher.front());
}

Error addDigests(Toolchain &T) {
  const std::string &Scheduler = T.Launcher.empty() ? T.Plugin : T.Llc;
  if (Error E = digestOfFile(Scheduler).moveInto(T.PluginDigest))
    return E;
  std::set<std::string> Files = T.Clang.files();
  Files.insert(
      {programPath(), T.Launcher.empty() ? T.Llc : T.Launcher.front()});
  std::set<std::string> Parts = {T.Clang.Version, T.PluginDigest};
  for (const std::string &File : Files) {
    Expected<std::string> Part = digestOfFile(File);
    if (!Part)
      return Part.takeError();
    Parts.insert(*Part);
  }
  T.Digest = digestOf(join(Parts, "\n"));
  return Error::success();
}

/// The scheduler's flags in a build that gives \p Candidate to \p Kernels. They
/// name \p Tuned, which gets the entries that an export would have.
Expected<CommandLine> flagsFor(const Toolchain &Tools,
                               const CompileCommand &Command,
                               StringRef Candidate,
                               const ChosenKernels &Kernels,
                               TemporaryFile &Tuned) {
  Expected<TargetId> Target = TargetId::parse(Command.Gpu);
  if (!Target)
    return Target.takeError();
  AttributeMap Settings = Command.Settings;
  if (!Tools.Options.ModelFile.empty())
    Settings["coexec-model"] = Tools.Options.ModelFile;
  TunedFile File;
  for (const auto &[Symbol, Lds] : Kernels) {
    AttributeMap Entry = Tools.entryFor(Command, Candidate, Lds);
    if (const KernelCode &Code = codeOf(Command.Source->kernels(), Symbol);
        !Code.Digests.empty()) {
      File.Winners.emplace(Symbol,
                           TunedFile::Winner{*Target, Entry, Code.Digests});
      continue;
    }
    // No entry can be bound to IR that only a newer LLVM reads.
    Entry.emplace("coexec-repair", "true");
    Entry.merge(Settings);
    Settings = Entry;
  }
  if (Error E = Tuned.create("json", File.serialize()))
    return E;
  Settings.emplace("coexec-tuned", Tuned.path());
  CommandLine Flags;
  for (const auto &[Name, Value] : Settings)
    Flags.push_back(("-" + Twine(Name) + "=" + Value).str());
  return Flags;
}

/// \p Record is where the remarks go; it is empty if none are needed.
CommandLine withPlugin(CommandLine Args, const std::string &Plugin,
                       const CommandLine &Flags, const std::string &Record) {
  Args.push_back("-fpass-plugin=" + Plugin);
  if (!Record.empty())
    append_range(Args, clangRemarkFlags(Record));
  for (const std::string &Flag : Flags)
    Args.insert(Args.end(), {"-Xclang", "-mllvm", "-Xclang", Flag});
  return Args;
}

CommandLine behindLauncher(const CommandLine &Args, CommandLine Launcher,
                           const CommandLine &Flags,
                           const std::string &Record) {
  // It is for the tuner to say which code is faster.
  Launcher.insert(Launcher.end(), {"--force", "--opt-in"});
  if (!Record.empty())
    append_range(Launcher, launcherRemarkFlags(Record));
  append_range(Launcher, Flags);
  append_range(Launcher, Args);
  return Launcher;
}

} // namespace

Expected<std::string> pluginPath() {
  const std::string Executable = programPath();
  const StringRef Root =
      sys::path::parent_path(sys::path::parent_path(Executable));
  for (const StringRef Directory : {"lib", "lib64"})
    if (std::string Path = (Root + "/" + Directory + "/libCoExec.so").str();
        sys::fs::exists(Path))
      return Path;
  return createStringError("the plugin is missing from '" + Root + "/lib'");
}

Expected<std::string> toolPath(StringRef Name) {
  std::string Path = pathFrom(programPath(), Name);
  if (!sys::fs::can_execute(Path))
    return createStringError("'" + Path + "' is missing");
  return Path;
}

Expected<Toolchain> Toolchain::find(const ToolchainRequest &Request) {
  Toolchain T;
  if (Error E = baselineCompiler(Request.Compiler).moveInto(T.Clang))
    return std::move(E);
  if (Error E = toolPath("coexec-llc").moveInto(T.Llc))
    return std::move(E);
  if (Error E = chooseRoute(T, Request))
    return std::move(E);
  if (Error E = addDigests(T))
    return std::move(E);
  return T;
}

unsigned Toolchain::backEndMajor() const {
  return Launcher.empty() ? Clang.Major : LLVM_VERSION_MAJOR;
}

Error Toolchain::useModelFile(StringRef Path) {
  // This checks the sections of every GPU.
  if (Error E = applyModelFile(allGpus().front(), Path).takeError())
    return E;
  Options.ModelFile = absolutePath(Path);
  return digestOfFile(Path).moveInto(Options.ModelDigest);
}

std::string CompileCommand::digest() const {
  if (Settings.empty())
    return Source->digest();
  // Stored keys have it twice.
  std::string Key = Source->digest() + Source->digest();
  for (const auto &[Name, Value] : Settings)
    Key += join_items('\n', "", Name, Value) + digestFilesAmong(Value);
  return digestOf(Key);
}

CompileCommand Toolchain::commandFor(const TuningInput &Input) const {
  return {std::make_shared<FrontEnd>(Clang, Input, Options),
          Input.Project ? Input.Project->Settings : AttributeMap(), Input.Gpu};
}

AttributeMap Toolchain::entryFor(const CompileCommand &Command,
                                 StringRef Candidate,
                                 uint64_t DynamicLds) const {
  AttributeMap Entry = attributesOf(Candidate, DynamicLds, Options.ModelFile);
  // Stock is the user's own build, with the strategy that its flags choose.
  if (const std::string Own = Command.Source->ownStrategy();
      Candidate.starts_with(Stock) && !Own.empty())
    Entry[StrategyAttribute.str()] = Own;
  return Entry;
}

Expected<CompileReport> Toolchain::judge(const CompileCommand &Command,
                                         StringRef Candidate,
                                         const ChosenKernels &Kernels,
                                         StringRef Image,
                                         StringRef StockImage) const {
  TemporaryFile Ours, Theirs, Tuned;
  CommandLine Args;
  if (Error E = joinErrors(Ours.create("hsaco", Image),
                           Theirs.create("hsaco", StockImage)))
    return E;
  if (Error E =
          flagsFor(*this, Command, Candidate, Kernels, Tuned).moveInto(Args))
    return E;
  Args.insert(Args.begin(),
              {Llc, Command.Source->irPath(), "-built=" + Ours.path(),
               "-rival=" + Theirs.path()});
  Expected<std::string> Json = outputOf(Args, "", Options.Timeout);
  if (!Json)
    return Json.takeError();
  return decodeJsonText<CompileReport>(*Json, "verdict");
}

CompileResult Toolchain::compile(const CompileCommand &Command,
                                 StringRef Candidate,
                                 const ChosenKernels &Kernels) const {
  CommandLine Args;
  CompileResult Compiled = Command.Source->run(Args);
  if (!Compiled.isOk())
    return Compiled;
  // The launcher has to read the compiler's output, so that is a file.
  TemporaryFile Output, Record, Tuned;
  CommandLine Flags;
  Error Failure = Output.create("hsaco");
  if (!Failure && isCoExec(Candidate))
    Failure = Record.create("yaml");
  if (!Failure && Candidate != Stock)
    Failure =
        flagsFor(*this, Command, Candidate, Kernels, Tuned).moveInto(Flags);
  if (Failure)
    return {JobStatus::NotRun, toString(std::move(Failure))};
  if (Candidate != Stock)
    Args = Launcher.empty()
               ? withPlugin(Args, Plugin, Flags, Record.path())
               : behindLauncher(Args, Launcher, Flags, Record.path());
  Compiled = runCompiler(Args, Output.path(), Options.Timeout);
  if (!Compiled.isOk())
    return Compiled;
  if (Error E = readFile(Output.path(), MaxBinaryBytes >> 20)
                    .moveInto(Compiled.Image))
    return {JobStatus::NotRun, toString(std::move(E))};
  if (isCoExec(Candidate))
    if (Error E =
            readFunctionsSeen(Record.path()).moveInto(Compiled.SeenByPlugin))
      return {JobStatus::NotRun, toString(std::move(E))};
  return Compiled;
}

} // namespace coexec::tune
