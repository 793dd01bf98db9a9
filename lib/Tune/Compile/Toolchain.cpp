//===- Toolchain.cpp - Runs clang with or without CoExec ------------------===//

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Launch/Producers.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Model/Targets.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/Files.h"
#include "coexec/Tune/Compile/Installation.h"
#include "coexec/Tune/Compile/Probe.h"
#include "coexec/Tune/Compile/Remarks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

CommandLine languageFlags(const TuningInput &Input, const Compiler &Clang) {
  // Code objects have version 5, since ROCm before 6.3 cannot load version 6.
  // Generic targets exist only from version 6.
  const char *Version = isGeneric(Input.Gpu) ? "-mcode-object-version=6"
                                             : "-mcode-object-version=5";
  if (Input.isIr())
    return {"-x",
            "ir",
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=" + Input.Gpu,
            "-O3",
            Version,
            "-nogpulib",
            "-Wno-override-module",
            "-Xclang",
            "-disable-llvm-passes"};
  // A compilation unit ID would make otherwise identical code objects differ.
  CommandLine Flags = {"-x",
                       "hip",
                       "--offload-arch=" + Input.Gpu,
                       "--offload-device-only",
                       "--no-gpu-bundle-output",
                       "-O3",
                       Version,
                       "-fuse-cuid=none"};
  // The winner has to be chosen on the IR that an ordinary build ends up with.
  if (Clang.generatesAtLinkTime())
    Flags.emplace_back("-foffload-lto");
  return Flags;
}

bool generatesInLinker(const CommandLine &Args) {
  for (const StringRef Flag : reverse(Args))
    if (Flag == "-fno-offload-lto" || Flag.starts_with("-foffload-lto"))
      return Flag != "-fno-offload-lto";
  return false;
}

/// Falls back to Clang's builtins alone where it finds no ROCm for this GPU.
Expected<std::string> preprocess(CommandLine &Args, Seconds Timeout) {
  const auto Run = [&] {
    CommandLine WithFlags = Args;
    WithFlags.insert(WithFlags.end(), {"-E", "-P", "-o", "-"});
    return outputOf(WithFlags, "", Timeout);
  };
  Expected<std::string> Text = Run();
  if (Text)
    return Text;
  const std::string Message = toString(Text.takeError());
  if (!StringRef(Message).contains("-nogpu"))
    return createStringError(Message);
  Args.insert(Args.end(), {"-nogpuinc", "-nogpulib"});
  Expected<std::string> Bare = Run();
  if (!Bare)
    return createStringError(toString(Bare.takeError()) +
                             "\nThat was without ROCm, since " + Message);
  return Bare;
}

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

/// Sets \p Args, and returns the text that decides what they compile to.
Expected<std::string> prepare(const Toolchain &T, const Compiler &Clang,
                              const TuningInput &Input, CommandLine &Args) {
  Args = {Clang.Path};
  CommandLine KeyFlags = languageFlags(Input, Clang);
  append_range(Args, KeyFlags);
  for (StringRef Flag : Input.Spec ? Input.Spec->Flags : CommandLine()) {
    KeyFlags.emplace_back(Flag);
    Args.push_back(Flag.consume_front("-I") ? "-I" + pathFrom(Input.Path, Flag)
                                            : Flag.str());
  }
  append_range(Args, T.Flags);
  append_range(KeyFlags, T.Flags);
  // The path counts too, since it is among a result's attributes.
  if (!T.ModelFile.empty())
    KeyFlags.insert(KeyFlags.end(), {T.ModelFile, T.ModelDigest});
  // Clang would read a leading '-' as a flag, and '@' as a response file.
  Args.push_back(sys::path::is_absolute(Input.Path) ? Input.Path
                                                    : "./" + Input.Path);
  Expected<std::string> Source =
      Input.isIr() ? digestOfFile(Input.Path) : preprocess(Args, T.Timeout);
  if (!Source)
    return Source;
  return join(KeyFlags, StringRef("\0", 1)) + '\n' + *Source;
}

/// \p Record is where the remarks go; it is empty if none are needed.
CommandLine withPlugin(CommandLine Args, const std::string &Plugin,
                       StringRef Candidate, const AttributeMap &Attributes,
                       const std::string &Record) {
  const bool InLinker = generatesInLinker(Args);
  // "upstream-coexec" needs the plugin too, since only the plugin knows that
  // name.
  if (Candidate.contains(PlainCoExec)) {
    Args.push_back("-fpass-plugin=" + Plugin);
    if (InLinker)
      Args.insert(Args.end(),
                  {"-Xoffload-linker", "--load-pass-plugin=" + Plugin});
  }
  if (!Record.empty())
    append_range(Args, InLinker ? linkerRemarkFlags(Record)
                                : clangRemarkFlags(Record));
  for (const auto &[Name, Value] : Attributes) {
    // lld rejects a plugin's flags, which reach it as attributes instead.
    const std::string Flag = ("-" + Twine(Name) + "=" + Value).str();
    Args.insert(Args.end(), {"-Xclang", "-mllvm", "-Xclang", Flag});
    if (InLinker && Name.starts_with("amdgpu-"))
      Args.insert(Args.end(), {"-Xoffload-linker", "--plugin-opt=" + Flag});
  }
  return Args;
}

CommandLine behindLauncher(const CommandLine &Args, CommandLine Launcher,
                           const AttributeMap &Attributes,
                           const std::string &Record) {
  // It is for the tuner to say which code is faster.
  Launcher.emplace_back("--force");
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
  const std::string Rocm = rocmCompiler();
  return Compiler::find(Rocm.empty() ? ownCompiler() : Rocm);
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
  ModelFile = absolutePath(Path);
  return digestOfFile(ModelFile).moveInto(ModelDigest);
}

Expected<CompileCommand> Toolchain::commandFor(const TuningInput &Input) const {
  CompileCommand Command;
  Expected<std::string> Key =
      prepare(*this, Baseline, Input, Command.BaselineArgs);
  if (!Key)
    return Key.takeError();
  Command.Args = Command.BaselineArgs;
  if (ForCandidates.Path != Baseline.Path) {
    Expected<std::string> More =
        prepare(*this, ForCandidates, Input, Command.Args);
    if (!More)
      return More.takeError();
    *Key += *More;
  }
  Command.Digest = digestOf(*Key);
  return Command;
}

CompileResult Toolchain::compile(const CompileCommand &Command,
                                 StringRef Candidate,
                                 uint64_t DynamicLds) const {
  // The launcher has to read the compiler's output, so that is a file.
  TemporaryFile Output;
  TemporaryFile Record;
  if (Error E = joinErrors(Output.create("hsaco"), isCoExec(Candidate)
                                                       ? Record.create("yaml")
                                                       : Error::success()))
    return {CompileStatus::NotRun, toString(std::move(E))};
  const AttributeMap Attributes =
      attributesOf(Candidate, DynamicLds, ModelFile);
  CommandLine Args = Command.BaselineArgs;
  if (Candidate != Stock)
    Args = Launcher.empty() ? withPlugin(Command.Args, Plugin, Candidate,
                                         Attributes, Record.path())
                            : behindLauncher(Command.Args, Launcher, Attributes,
                                             Record.path());
  Args.insert(Args.end(), {"-fno-crash-diagnostics", "-o", Output.path()});
  Expected<ProcessResult> Run = runCommand(Args, "", Timeout);
  if (!Run)
    return {CompileStatus::NotRun, toString(Run.takeError())};
  if (!Run->succeeded())
    return {Run->TimedOut ? CompileStatus::TimedOut : CompileStatus::Failed,
            "the compiler failed: " + Run->describeFailure()};
  CompileResult Compiled;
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
