//===- StandIn.cpp - The launcher in another program's place --------------===//

#include "StandIn.h"
#include "coexec/Support/System/Files.h"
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

Error makeStandIn(const Twine &Path, const CommandLine &Fields) {
  if (const std::error_code Failure = sys::fs::create_link(programPath(), Path))
    return createFileError(Path, Failure);
  return writeFile((Path + HandoverSuffix).str(), join(Fields, Nul));
}

Expected<CommandLine> readFields(StringRef StandInPath, size_t Least) {
  const std::string Path = (StandInPath + HandoverSuffix).str();
  Expected<std::string> Text = readFile(Path, /*MaxMebibytes=*/1);
  if (!Text)
    return Text.takeError();
  CommandLine Fields;
  for (const StringRef Field : split(*Text, Nul))
    Fields.emplace_back(Field);
  if (Fields.size() < Least)
    return createFileError(Path, createStringError("it is cut short"));
  return Fields;
}

/// The wrapper runs the clang beside itself, which runs ld.lld.
std::string linkerBehind(const CommandLine &Wrapper) {
  SmallString<256> Real;
  if (sys::fs::real_path(Wrapper.front(), Real))
    return "";
  const std::optional<std::string> Printed = expectedToOptional(
      outputOf({pathFrom(Real, "clang"), "--no-default-config",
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

Error standInForLinker(const DriverPlan &Plan, ArrayRef<std::string> Options,
                       const std::string &Directory) {
  const std::string Device = deviceLinkerOf(Plan);
  if (!isLinkerStandIn(Device))
    return Error::success();
  const std::string Host = hostLinkerOf(Plan);
  CommandLine Fields = {Plan.Version, Device,
                        isLinkerStandIn(Host) ? Host : Device};
  append_range(Fields, Options);
  // Clang hashes its command line into symbol names, so naming a temporary
  // directory with -B would make each build differ.
  const char *Users = std::getenv("COMPILER_PATH");
  setenv("COMPILER_PATH", (Users ? Directory + ":" + Users : Directory).c_str(),
         /*replace=*/1);
  return makeStandIn(Directory + "/" + sys::path::filename(Device), Fields);
}

bool isLinkerStandIn(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name == "lld" || Name == "ld.lld";
}

Expected<Handover> readHandover(StringRef StandInPath) {
  constexpr size_t BeforeOptions = 3;
  CommandLine Fields;
  if (Error E = readFields(StandInPath, BeforeOptions).moveInto(Fields))
    return E;
  return Handover{Fields[0], Fields[1], Fields[2],
                  ArrayRef(Fields).drop_front(BeforeOptions)};
}

Expected<std::string> standInForCompiler(StringRef Compiler,
                                         ArrayRef<std::string> Options,
                                         const std::string &Directory) {
  CommandLine Fields = Options;
  Fields.emplace_back(Compiler);
  std::string Path = (Directory + "/" + CompilerName).str();
  if (Error E = makeStandIn(Path, Fields))
    return E;
  return Path;
}

bool isCompilerStandIn(StringRef Path) {
  return sys::path::filename(Path) == CompilerName;
}

Expected<CommandLine> readCompilerHandover(StringRef StandInPath) {
  return readFields(StandInPath, 1);
}

} // namespace coexec
