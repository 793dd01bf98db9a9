//===- StandIn.cpp - The launcher in lld's place --------------------------===//

#include "StandIn.h"
#include "coexec/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

/// It holds the fields of a Handover in order, separated by NULs.
constexpr StringRef HandoverName = "handover";
constexpr StringRef Nul("\0", 1);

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
  if (!isStandIn(Device))
    return Error::success();
  const std::string Host = hostLinkerOf(Plan);
  CommandLine Fields = {Plan.Version, Device, isStandIn(Host) ? Host : Device};
  append_range(Fields, Options);
  if (const std::error_code Failure = sys::fs::create_link(
          programPath(), Directory + "/" + sys::path::filename(Device)))
    return createFileError(Directory, Failure);
  // Clang hashes its command line into symbol names, so naming a temporary
  // directory with -B would make each build differ.
  const char *Users = std::getenv("COMPILER_PATH");
  setenv("COMPILER_PATH", (Users ? Directory + ":" + Users : Directory).c_str(),
         /*replace=*/1);
  // A ccache behind us would store our code as the compiler's own.
  setenv("CCACHE_DISABLE", "1", /*replace=*/1);
  return writeFile((Directory + "/" + HandoverName).str(), join(Fields, Nul));
}

bool isStandIn(StringRef Path) {
  const StringRef Name = sys::path::filename(Path);
  return Name == "lld" || Name == "ld.lld";
}

Expected<Handover> readHandover(StringRef StandInPath) {
  const std::string Path = pathFrom(StandInPath, HandoverName);
  Expected<std::string> Text = readFile(Path, /*MaxMebibytes=*/1);
  if (!Text)
    return Text.takeError();
  CommandLine Fields;
  for (const StringRef Field : split(*Text, Nul))
    Fields.emplace_back(Field);
  constexpr size_t BeforeOptions = 3;
  if (Fields.size() < BeforeOptions)
    return createFileError(Path, createStringError("it is cut short"));
  return Handover{Fields[0], Fields[1], Fields[2],
                  ArrayRef(Fields).drop_front(BeforeOptions)};
}

} // namespace coexec
