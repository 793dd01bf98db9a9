//===- StandIn.cpp - The launcher in another program's place --------------===//

#include "StandIn.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

constexpr StringRef CompilerName = "coexec-clang";

/// Ends the name of the file beside a link. Its fields are separated by NULs.
constexpr StringRef HandoverSuffix = ".handover";
constexpr StringRef Nul("\0", 1);

std::string makeStandIn(const Twine &Path, const Handover &Told) {
  if (const std::error_code Failure = sys::fs::create_link(programPath(), Path))
    exitWithError(createFileError(Path, Failure));
  CommandLine Fields = {Told.Program, Told.HostLinker, Told.Version};
  append_range(Fields, Told.Options);
  orExit(writeFile((Path + HandoverSuffix).str(), join(Fields, Nul)));
  return Path.str();
}

/// The wrapper runs the clang beside itself, which runs ld.lld.
std::string linkerBehind(const CommandLine &Wrapper) {
  const std::optional<std::string> Printed = expectedToOptional(outputOf(
      {pathFrom(realPath(Wrapper.front()), "clang"), "--no-default-config",
       "--target=amdgcn-amd-amdhsa", "-print-prog-name=ld.lld"}));
  return Printed ? findProgram(StringRef(*Printed).rtrim('\n')) : "";
}

/// Empty if there is no such link, or if the driver would find no linker.
std::string deviceLinkerOf(const DriverPlan &Plan) {
  for (const CommandLine &Job : Plan.Jobs) {
    if (isDeviceLink(Job))
      return findProgram(Job.front());
    if (isLinkerWrapper(Job))
      return linkerBehind(Job);
  }
  return "";
}

std::string hostLinkerOf(const DriverPlan &Plan) {
  const CommandLine &Last = Plan.Jobs.back();
  return isLinkerWrapper(Last) ? suffixOf(Last, "--linker-path=").str()
                               : Last.front();
}

} // namespace

Handover readHandover(StringRef StandInPath) {
  constexpr size_t BeforeOptions = 3;
  const std::string Path = (StandInPath + HandoverSuffix).str();
  const std::string Text = orExit(readFile(Path, /*MaxMebibytes=*/1));
  CommandLine Fields;
  for (const StringRef Field : split(Text, Nul))
    Fields.emplace_back(Field);
  if (Fields.size() < BeforeOptions)
    exitWithError("'" + Path + "': it is cut short");
  return {ArrayRef(Fields).drop_front(BeforeOptions), Fields[0], Fields[1],
          Fields[2]};
}

void standInForLinker(const DriverPlan &Plan, const CommandLine &Options,
                      const std::string &Directory) {
  const std::string Device = deviceLinkerOf(Plan);
  if (!isLinkerStandIn(Device))
    return;
  const std::string Host = hostLinkerOf(Plan);
  // Clang hashes its command line into symbol names, so naming a temporary
  // directory with -B would make each build differ.
  const char *Users = std::getenv("COMPILER_PATH");
  setenv("COMPILER_PATH", (Users ? Directory + ":" + Users : Directory).c_str(),
         /*replace=*/1);
  makeStandIn(
      Directory + "/" + sys::path::filename(Device),
      {Options, Device, isLinkerStandIn(Host) ? Host : Device, Plan.Version});
}

std::string standInForCompiler(const std::string &Compiler,
                               const CommandLine &Options,
                               const std::string &Directory) {
  return makeStandIn(Directory + "/" + CompilerName, {Options, Compiler});
}

bool isLinkerStandIn(StringRef Path) {
  return is_contained({"lld", "ld.lld"}, sys::path::filename(Path));
}

bool isCompilerStandIn(StringRef Path) {
  return sys::path::filename(Path) == CompilerName;
}

} // namespace coexec
