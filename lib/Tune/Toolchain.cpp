//===- Toolchain.cpp - A compiler and a build of the plugin ---------------===//

#include "coexec/Tune/Toolchain.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/Files.h"
#include "coexec/Tune/Installation.h"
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

/// They can change under an identical executable.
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

CommandLine languageFlags(const Subject &S) {
  // ROCm before 6.3 cannot load the default version.
  if (S.isIr())
    return {"-x",
            "ir",
            "--target=amdgcn-amd-amdhsa",
            "-mcpu=" + S.Gpu,
            "-O3",
            "-mcode-object-version=5",
            "-nogpulib",
            "-Wno-override-module",
            "-Xclang",
            "-disable-llvm-passes"};
  // The unit's ID would otherwise set identical code objects apart.
  return {"-x",
          "hip",
          "--offload-arch=" + S.Gpu,
          "--offload-device-only",
          "--no-gpu-bundle-output",
          "-O3",
          "-mcode-object-version=5",
          "-fuse-cuid=none"};
}

/// Falls back to Clang's builtins alone where it finds no ROCm for this GPU.
Expected<std::string> preprocess(CommandLine &Words, Seconds Timeout) {
  const auto Run = [&] {
    CommandLine Asked = Words;
    Asked.insert(Asked.end(), {"-E", "-P", "-o", "-"});
    return outputOf(Asked, "", Timeout);
  };
  Expected<std::string> Text = Run();
  if (Text)
    return Text;
  const std::string Said = toString(Text.takeError());
  if (!StringRef(Said).contains("-nogpu"))
    return createStringError(Said);
  Words.insert(Words.end(), {"-nogpuinc", "-nogpulib"});
  Expected<std::string> Bare = Run();
  if (!Bare)
    return createStringError(toString(Bare.takeError()) +
                             "\nThat was without ROCm, since " + Said);
  return Bare;
}

} // namespace

bool Compiled::pluginSaw(StringRef Symbol) const {
  return StringRef(Remarks).contains(" " + Symbol.str() + ": chose ") ||
         StringRef(Remarks).contains(" " + Symbol.str() + ": left alone");
}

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
  constexpr StringRef Lead = "clang version ";
  for (const StringRef Line : split(*Banner, '\n'))
    if (Line.contains(Lead))
      T.Version = Line;
  if (StringRef(T.Version).split(Lead).second.consumeInteger(10, T.Major))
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

Expected<Recipe> Toolchain::recipeFor(const Subject &S) const {
  Recipe How{{Compiler}, ""};
  CommandLine Spelt = languageFlags(S);
  append_range(How.Words, Spelt);
  for (StringRef Flag : S.Plan ? S.Plan->Flags : CommandLine()) {
    Spelt.emplace_back(Flag);
    How.Words.push_back(Flag.consume_front("-I") ? "-I" + pathFrom(S.Path, Flag)
                                                 : Flag.str());
  }
  append_range(How.Words, Flags);
  append_range(Spelt, Flags);
  // Clang would take a leading '-' or '@' for more than a name.
  How.Words.push_back(sys::path::is_absolute(S.Path) ? S.Path : "./" + S.Path);
  Expected<std::string> Source =
      S.isIr() ? digestOfFile(S.Path) : preprocess(How.Words, Timeout);
  if (!Source)
    return Source.takeError();
  How.Digest = digestOf(join(Spelt, StringRef("\0", 1)) + '\n' + *Source);
  return How;
}

Compiled Toolchain::compile(const Recipe &How, StringRef Candidate,
                            uint64_t DynamicLds) const {
  CommandLine Words = How.Words;
  Words.insert(Words.end(), {"-fno-crash-diagnostics", "-o", "-"});
  if (Candidate.contains(PlainCoExec))
    Words.insert(Words.end(), {"-fpass-plugin=" + Plugin, "-Rpass=coexec"});
  // A plain -mllvm would also reach the linker.
  if (Candidate != Stock)
    for (const auto &[Name, Value] : attributesOf(Candidate, DynamicLds))
      Words.insert(Words.end(), {"-Xclang", "-mllvm", "-Xclang",
                                 ("-" + Twine(Name) + "=" + Value).str()});
  Expected<ProcessResult> End = runCommand(Words, "", Timeout);
  if (!End)
    return {Outcome::NotRun, toString(End.takeError())};
  if (!End->succeeded())
    return {End->TimedOut ? Outcome::CompileTimeout : Outcome::CompileError,
            "the compiler failed: " + End->describeFailure()};
  return {Outcome::Ok, "", std::move(End->Output), std::move(End->Errors)};
}

} // namespace coexec::tune
