//===- Caching.cpp - The launcher beside ccache and sccache ---------------===//

#include "Caching.h"
#include "StandIn.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <link.h>

using namespace llvm;

namespace coexec {
namespace {

/// Empty if LLVM is linked in. coexec-llc loads the same one.
std::string llvmLibrary() {
  std::string Path;
  dl_iterate_phdr(
      [](dl_phdr_info *Loaded, size_t, void *Found) {
        if (sys::path::filename(Loaded->dlpi_name).starts_with("libLLVM"))
          *static_cast<std::string *>(Found) = realPath(Loaded->dlpi_name);
        return 0;
      },
      &Path);
  return Path;
}

StringRef dependencyFileOf(const CommandLine &Job) {
  return valueOf(Job, "-dependency-file");
}

bool hasPrefixCommand(const CompilerCache &Ccache) {
  if (any_of(Ccache.Command, [](StringRef Word) {
        return Word.starts_with("prefix_command=");
      }))
    return true;
  const std::optional<std::string> Prefix = expectedToOptional(
      outputOf({Ccache.Program, "--get-config", "prefix_command"}));
  return !Prefix || !StringRef(*Prefix).trim().empty();
}

/// ccache's own options come before its compiler, and each has an equals sign.
bool isOurCache(const CompilerCache &Ccache) {
  const auto Compiler = find_if(Ccache.Command, [](StringRef Word) {
    return !sys::path::filename(Word).starts_with("ccache") &&
           !Word.contains('=');
  });
  return Compiler != Ccache.Command.end() &&
         realPath(findProgram(*Compiler)) == realPath(programPath());
}

} // namespace

BuildInputs inputsOf(ArrayRef<std::string> Options) {
  BuildInputs Inputs{{programPath(), pathFrom(programPath(), "coexec-llc")},
                     {}};
  if (const std::string Library = llvmLibrary(); !Library.empty())
    Inputs.Files.push_back(Library);
  for (const std::string &Option : Options)
    if (!Inputs.addFileOf(Option))
      Inputs.Facts.push_back(Option);
  return Inputs;
}

std::string keyOf(ArrayRef<std::string> Options) {
  constexpr size_t Digits = 16;
  return KeyPrefix.str() + inputsOf(Options).digest().substr(0, Digits);
}

BuildInputs inputsForCache(const Request &Compile,
                           const launch::DriverPlan &Plan) {
  BuildInputs Inputs = inputsOf(Compile.Flags);
  const StringRef Compiler = Compile.Command.front();
  // clang and clang++ are one file, and hipcc only starts the real compiler.
  Inputs.Facts.emplace_back(sys::path::filename(Compiler));
  Inputs.Facts.push_back(Plan.Version);
  const std::string Driver = realPath(findProgram(Compiler));
  Inputs.Files.push_back(Driver);
  if (!Plan.Jobs.empty() && realPath(Plan.Jobs.front().front()) != Driver)
    Inputs.Files.push_back(Plan.Jobs.front().front());
  // A cache in front cannot tell that PATH now leads to another compiler, so it
  // has to ask us each time. It does that once an input mentions the time, and
  // this string puts the mention into our own program.
  Inputs.Facts.emplace_back(" __TIME__ ");
  return Inputs;
}

bool writesSideFiles(ArrayRef<std::string> Options) {
  return any_of(Options, [](StringRef Option) {
    return is_contained({"coexec-dump-regions", "pass-remarks-output"},
                        Option.ltrim('-').split('=').first);
  });
}

CommandLine throughCache(CommandLine Cache, const Request &Compile,
                         const launch::DriverPlan &Plan,
                         const std::string &Directory) {
  // ccache goes by the name at the end of the link.
  setenv("CCACHE_COMPILERTYPE", "clang", /*replace=*/1);
  // The stand-in is not on the machines that distcc would send it to.
  setenv("CCACHE_PREFIX", "", /*replace=*/1);
  setenv("CCACHE_PREFIX_CPP", "", /*replace=*/1);
  // sccache's server first tries the stand-in from a directory of its own.
  const std::string Compiler = absolutePath(findProgram(Compile.Command[0]));
  Cache.push_back(standInForCompiler(Compiler, Compile.Flags, Directory));
  Cache.push_back(DigestFlag.str() + inputsForCache(Compile, Plan).digest());
  append_range(Cache, drop_begin(Compile.Command));
  return Cache;
}

void checkCacheInFront(const CompilerCache &Front) {
  if (!Front.isCcache() || isOurCache(Front) || !hasPrefixCommand(Front))
    return;
  exitWithError(
      "ccache leaves its prefix_command (CCACHE_PREFIX) out of its keys, so it "
      "would mix CoExec's code with the compiler's; remove coexec-cc from "
      "there, and run 'coexec-cc ccache COMPILER ...'");
}

void removeOutput(const launch::DriverPlan &Plan) {
  const CommandLine &Last = Plan.Jobs.back();
  const StringRef Bundle = suffixOf(Last, "-output=");
  const StringRef Output = Bundle.empty() ? valueOf(Last, "-o") : Bundle;
  if (sys::fs::is_regular_file(Output))
    if (const std::error_code Failure = sys::fs::remove(Output))
      exitWithError(createFileError(Output, Failure));
}

void informBuildTool(const Request &Compile, const launch::DriverPlan &Plan,
                     const std::optional<CompilerCache> &Front, bool MayPass) {
  const bool HasDependencyFile = any_of(Plan.Jobs, [](const CommandLine &Job) {
    return !dependencyFileOf(Job).empty();
  });
  if (!MayPass || (!Front && (HasDependencyFile || !isUnderBuildTool()))) {
    BuildInputs Inputs = inputsOf(Compile.Flags);
    if (MayPass)
      Inputs.Files.emplace_back("/nonexistent/coexec-tries-again");
    for (const CommandLine &Job : Plan.Jobs)
      orExit(Inputs.addToDependencyFile(dependencyFileOf(Job)));
    return;
  }
  removeOutput(Plan);
  // ccache stores nothing if the output is missing, and runs us again alone.
  if (!Front || !Front->isCcache())
    exitWithError("that may pass, but no later build would try again, "
                  "so the output is removed; build again");
}

} // namespace coexec
