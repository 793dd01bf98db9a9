//===- Toolchain.cpp - Runs clang with or without CoExec ------------------===//

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Compile/Probe.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

/// A plugin that the user names is never passed over. The default compiler is
/// then the one that loads it.
Error usePlugin(Toolchain &T, StringRef Path, bool IsCompilerNamed) {
  T.Plugin = absolutePath(Path);
  if (IsCompilerNamed || !errorToBool(checkLoads(T.Clang, T.Plugin)))
    return Error::success();
  return Compiler::find(ownCompiler()).moveInto(T.Clang);
}

Error chooseRoute(Toolchain &T, bool AllowForks) {
  if (const auto Own = expectedToOptional(pluginPath());
      Own && (T.Clang.Path == findProgram(ownCompiler()) ||
              !errorToBool(checkLoads(T.Clang, *Own)))) {
    T.Plugin = *Own;
    return Error::success();
  }
  if (Error E = checkProducer(T.Clang.Version, AllowForks))
    return createStringError(
        "'" + T.Clang.Path + "' cannot use the plugin, and " +
        toString(std::move(E)) +
        ". If you build with another compiler, name it with --compiler");
  T.Launcher = {""};
  if (AllowForks)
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
Expected<CommandLine> flagsFor(const Toolchain &Tools, FrontEnd &Source,
                               StringRef Candidate,
                               const ChosenKernels &Kernels,
                               TemporaryFile &Tuned) {
  Expected<TargetId> Target = TargetId::parse(Source.gpu());
  if (!Target)
    return Target.takeError();
  AttributeMap Settings = Source.settings();
  if (!Tools.Options.ModelFile.empty())
    Settings["coexec-model"] = Tools.Options.ModelFile;
  TunedFile File;
  for (const auto &[Symbol, Launch] : Kernels) {
    const KernelCode &Code = codeOf(Source.kernels(), Symbol);
    AttributeMap Entry = Source.entryFor(Candidate, Launch, Code.Trips);
    if (!Code.Digests.empty()) {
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
  Settings.emplace("coexec-tuned", absolutePath(Tuned.path()));
  CommandLine Flags;
  for (const auto &[Name, Value] : Settings)
    Flags.push_back(("-" + Twine(Name) + "=" + Value).str());
  return Flags;
}

/// \p Record is where the remarks go.
CommandLine withPlugin(CommandLine Args, const std::string &Plugin,
                       const CommandLine &Flags, const std::string &Record) {
  Args.push_back("-fpass-plugin=" + Plugin);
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
  append_range(Launcher, launcherRemarkFlags(Record));
  append_range(Launcher, Flags);
  append_range(Launcher, Args);
  return Launcher;
}

void addCostInShape(const KernelVerdict &InShape, const WorkgroupShape &Shape,
                    KernelVerdict &Whole) {
  if (InShape.Cost.empty() || !Whole.Cost.empty() || Whole.IsUnsafe)
    return;
  Whole.Cost = "with " + utostr(Shape.BlockSize) + " work-items and " +
               utostr(Shape.DynamicLds) +
               " bytes of dynamic LDS: " + InShape.Cost;
  if (Whole.Mended.empty())
    Whole.Objection = Whole.Cost;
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

Expected<Toolchain> Toolchain::find(StringRef CompilerPath,
                                    StringRef PluginPath, bool AllowForks) {
  Toolchain T;
  if (Error E = baselineCompiler(CompilerPath).moveInto(T.Clang))
    return E;
  if (Error E = toolPath("coexec-llc").moveInto(T.Llc))
    return E;
  if (Error E = PluginPath.empty()
                    ? chooseRoute(T, AllowForks)
                    : usePlugin(T, PluginPath, !CompilerPath.empty()))
    return E;
  if (Error E = addDigests(T))
    return E;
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

Expected<CompileReport> Toolchain::judge(FrontEnd &Source,
                                         const ChosenKernels &Kernels,
                                         StringRef Image) const {
  Expected<CompileReport> Whole = judgeAsStated(Source, Kernels, Image);
  // Comparing stock with itself would show nothing.
  if (!Whole || Image == Source.stock().Image)
    return Whole;
  for (size_t Index = 0;; ++Index) {
    ChosenKernels InOneShape;
    for (const auto &[Symbol, Launch] : Kernels)
      if (Launch.Shapes.size() > std::max<size_t>(Index, 1)) {
        const WorkgroupShape &Shape = *std::next(Launch.Shapes.begin(), Index);
        InOneShape[Symbol] = {Shape.DynamicLds, {Shape}};
      }
    if (InOneShape.empty())
      return Whole;
    Expected<CompileReport> Part = judgeAsStated(Source, InOneShape, Image);
    if (!Part)
      return Part;
    for (KernelOutcome &Own : Whole->Kernels)
      for (const KernelOutcome &Other : Part->Kernels)
        if (Other.Name == Own.Name && InOneShape.contains(Own.Name))
          addCostInShape(Other.Judged, *InOneShape[Own.Name].Shapes.begin(),
                         Own.Judged);
  }
}

Expected<CompileReport> Toolchain::judgeAsStated(FrontEnd &Source,
                                                 const ChosenKernels &Kernels,
                                                 StringRef Image) const {
  const CompileResult &Rival = Source.stock();
  if (!Rival.isOk())
    return createStringError("stock did not compile: " + Rival.Detail);
  TemporaryFile Ours, Theirs, Tuned;
  CommandLine Args;
  if (Error E = joinErrors(Ours.create("hsaco", Image),
                           Theirs.create("hsaco", Rival.Image)))
    return E;
  if (Error E = flagsFor(*this, Source, Stock, Kernels, Tuned).moveInto(Args))
    return E;
  Args.insert(Args.begin(), {Llc, Source.irPath(), "-built=" + Ours.path(),
                             "-rival=" + Theirs.path()});
  Expected<std::string> Json = outputOf(Args, "", Options.Timeout);
  if (!Json)
    return Json.takeError();
  return decodeJsonText<CompileReport>(*Json, "verdict");
}

CompileResult Toolchain::compile(FrontEnd &Source, StringRef Candidate,
                                 const ChosenKernels &Kernels) const {
  if (Candidate == Stock)
    return Source.stock();
  CommandLine Args, Flags;
  CompileResult Compiled = Source.run(Args);
  if (!Compiled.isOk())
    return Compiled;
  TemporaryFile Record, Tuned;
  if (Error E = Record.create("yaml"))
    return {JobStatus::NotRun, toString(std::move(E))};
  if (Error E =
          flagsFor(*this, Source, Candidate, Kernels, Tuned).moveInto(Flags))
    return {JobStatus::NotRun, toString(std::move(E))};
  const std::string Remarks = absolutePath(Record.path());
  Args = Launcher.empty() ? withPlugin(Args, Plugin, Flags, Remarks)
                          : behindLauncher(Args, Launcher, Flags, Remarks);
  Compiled = compileToImage(Args, Options.Timeout);
  if (Compiled.isOk())
    if (Error E = readRemarks(Remarks).moveInto(Compiled.Said))
      return {JobStatus::NotRun, toString(std::move(E))};
  return Compiled;
}

} // namespace coexec::tune
