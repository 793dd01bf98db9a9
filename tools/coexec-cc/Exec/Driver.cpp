//===- Driver.cpp - The launcher in a Clang driver's place ----------------===//

#include "Driver.h"
#include "Caches/Caching.h"
#include "Options.h"
#include "Summary.h"
#include "Unfinished.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Tool.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace coexec::launch;
using namespace llvm;

namespace coexec {
namespace {

/// The driver takes its language and its target from the name that it is given,
/// which need not be its file's.
std::string programNamed(StringRef Name, StringRef Path,
                         const std::string &Directory) {
  if (sys::path::filename(Name) == sys::path::filename(Path) ||
      Directory.empty())
    return Path.contains('/') ? Path.str() : "./" + Path.str();
  std::string Link = (Directory + "/" + sys::path::filename(Name)).str();
  if (const std::error_code Failure =
          sys::fs::create_link(absolutePath(Path), Link))
    exitWithError(createFileError(Link, Failure));
  return Link;
}

/// What \p Front has added to this compile's key.
std::string namespaceOf(const CompilerCache &Front) {
  if (!Front.isCcache())
    return "";
  if (const StringRef Given = suffixOf(Front.Command, "namespace=");
      !Given.empty())
    return Given.str();
  // Before 4.4 it has none.
  return expectedToOptional(
             outputOf({Front.Program, "--get-config", "namespace"}))
      .value_or("");
}

/// For a cache whose key is not that of our code.
int passOver(const CompilerCache &Front, StringRef Namespace,
             const Request &Compile, const DriverPlan &Plan) {
  // Our inputs have changed since --exec began. ccache stores nothing if the
  // output is missing, and runs us again alone.
  if (Namespace.contains(KeyPrefix)) {
    removeOutput(Plan);
    return 0;
  }
  addToSummary(subjectOf(Plan),
               {.Reason = "'" + Front.Program +
                          "' has none of our inputs in its key, and would give "
                          "our code to plain builds; turn it off"});
  return run(Compile.Command);
}

} // namespace

int runAsDriver(const CommandLine &Flags, ArrayRef<std::string> Arguments,
                const std::string &Directory) {
  if (Arguments.size() < 2)
    exitWithError(Twine(AsDriverFlag) + " is only for --exec's own use");
  CommandLine Command = Arguments.drop_front();
  Command.front() = programNamed(Command.front(), Arguments[0], Directory);
  const Request Compile = readRequest(Flags, Command);
  const DriverPlan Plan = askDriver(Command, Directory);
  if (!generatesGpuCode(Plan) || Directory.empty())
    return runUnchanged(Command, Compile, Plan);
  const std::optional<CompilerCache> Front = cacheInFront();
  if (Front)
    if (const std::string Namespace = namespaceOf(*Front);
        !StringRef(Namespace).contains(keyOf(Flags)))
      return passOver(*Front, Namespace, Compile, Plan);
  const Outcome Done = runCompiler(Compile, Plan, Directory);
  if (Done.Code == 0)
    informBuildTool(Compile, Plan, Front, Done.MayPass);
  return Done.Code;
}

} // namespace coexec
