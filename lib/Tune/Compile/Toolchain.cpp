//===- Toolchain.cpp - Runs clang with or without the plugin --------------===//

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/Files.h"
#include "coexec/Tune/Compile/Installation.h"
#include "coexec/Tune/Compile/Remarks.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;

namespace coexec::tune {
namespace {

std::string realPath(StringRef Path) {
  SmallString<256> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

/// LLVM's shared libraries, which can change while the executable does not.
std::set<std::string> librariesOf(StringRef Compiler) {
  std::set<std::string> Found;
  std::error_code Failure;
  for (sys::fs::directory_iterator
           At(pathFrom(realPath(Compiler), "../lib"), Failure),
       End;
       At != End && !Failure; At.increment(Failure))
    if (const StringRef Name = sys::path::filename(At->path());
        (Name.starts_with("libLLVM.so") ||
         Name.starts_with("libclang-cpp.so")) &&
        sys::fs::is_regular_file(At->path()))
      Found.insert(realPath(At->path()));
  return Found;
}

CommandLine languageFlags(const TuningInput &Input) {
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
  return {"-x",
          "hip",
          "--offload-arch=" + Input.Gpu,
          "--offload-device-only",
          "--no-gpu-bundle-output",
          "-O3",
          Version,
          "-fuse-cuid=none"};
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

} // namespace

Expected<Toolchain> Toolchain::find(StringRef Compiler, StringRef Plugin) {
  Toolchain T;
  const std::string Wanted =
      Compiler.empty() ? defaultCompiler() : Compiler.str();
  T.Compiler = findProgram(Wanted);
  if (T.Compiler.empty())
    return createStringError("there is no compiler '" + Wanted + "'");
  if (!Plugin.empty())
    T.Plugin = absolutePath(Plugin);
  else if (Error E = pluginPath().moveInto(T.Plugin))
    return std::move(E);
  if (Error E = digestOfFile(T.Plugin).moveInto(T.PluginDigest))
    return std::move(E);

  Expected<std::string> Banner = outputOf({T.Compiler, "--version"});
  if (!Banner)
    return Banner.takeError();
  constexpr StringRef Prefix = "clang version ";
  for (const StringRef Line : split(*Banner, '\n'))
    if (Line.contains(Prefix))
      T.Version = Line;
  if (StringRef(T.Version).split(Prefix).second.consumeInteger(10, T.Major))
    return createStringError("'" + T.Compiler + "' is not Clang");

  std::set<std::string> Files = librariesOf(T.Compiler);
  Files.insert({T.Compiler, programPath()});
  std::set<std::string> Parts = {T.Version, T.PluginDigest};
  for (const std::string &File : Files) {
    Expected<std::string> Part = digestOfFile(File);
    if (!Part)
      return Part.takeError();
    Parts.insert(*Part);
  }
  T.Digest = digestOf(join(Parts, "\n"));
  return T;
}

Error Toolchain::useModelFile(StringRef Path) {
  // This checks the sections of every GPU.
  if (Error E = applyModelFile(allGpus().front(), Path).takeError())
    return E;
  ModelFile = absolutePath(Path);
  return digestOfFile(ModelFile).moveInto(ModelDigest);
}

Expected<CompileCommand> Toolchain::commandFor(const TuningInput &Input) const {
  CompileCommand Command{{Compiler}, ""};
  CommandLine KeyFlags = languageFlags(Input);
  append_range(Command.Args, KeyFlags);
  for (StringRef Flag : Input.Spec ? Input.Spec->Flags : CommandLine()) {
    KeyFlags.emplace_back(Flag);
    Command.Args.push_back(Flag.consume_front("-I")
                               ? "-I" + pathFrom(Input.Path, Flag)
                               : Flag.str());
  }
  append_range(Command.Args, Flags);
  append_range(KeyFlags, Flags);
  // The path counts too, since it is among a result's attributes.
  if (!ModelFile.empty())
    KeyFlags.insert(KeyFlags.end(), {ModelFile, ModelDigest});
  // Clang would read a leading '-' as a flag, and '@' as a response file.
  Command.Args.push_back(
      sys::path::is_absolute(Input.Path) ? Input.Path : "./" + Input.Path);
  Expected<std::string> Source = Input.isIr()
                                     ? digestOfFile(Input.Path)
                                     : preprocess(Command.Args, Timeout);
  if (!Source)
    return Source.takeError();
  Command.Digest =
      digestOf(join(KeyFlags, StringRef("\0", 1)) + '\n' + *Source);
  return Command;
}

CompileResult Toolchain::compile(const CompileCommand &Command,
                                 StringRef Candidate,
                                 uint64_t DynamicLds) const {
  CommandLine Args = Command.Args;
  Args.insert(Args.end(), {"-fno-crash-diagnostics", "-o", "-"});
  // "upstream-coexec" needs the plugin too, since only the plugin knows that
  // name.
  if (Candidate.contains(PlainCoExec))
    Args.push_back("-fpass-plugin=" + Plugin);
  TemporaryFile Record;
  if (isCoExec(Candidate)) {
    if (Error E = Record.create("yaml"))
      return {CompileStatus::NotRun, toString(std::move(E))};
    append_range(Args, clangRemarkFlags(Record.path()));
  }
  // A plain -mllvm would also reach the linker.
  if (Candidate != Stock)
    for (const auto &[Name, Value] :
         attributesOf(Candidate, DynamicLds, ModelFile))
      Args.insert(Args.end(), {"-Xclang", "-mllvm", "-Xclang",
                               ("-" + Twine(Name) + "=" + Value).str()});
  Expected<ProcessResult> Run = runCommand(Args, "", Timeout);
  if (!Run)
    return {CompileStatus::NotRun, toString(Run.takeError())};
  if (!Run->succeeded())
    return {Run->TimedOut ? CompileStatus::TimedOut : CompileStatus::Failed,
            "the compiler failed: " + Run->describeFailure()};
  CompileResult Compiled{CompileStatus::Ok, "", std::move(Run->Output)};
  if (isCoExec(Candidate))
    if (Error E =
            readFunctionsSeen(Record.path()).moveInto(Compiled.SeenByPlugin))
      return {CompileStatus::NotRun, toString(std::move(E))};
  return Compiled;
}

} // namespace coexec::tune
