//===- StoreCommands.cpp - coexec-tune dump, load, export and runs --------===//

#include "Options.h"
#include "Views/Views.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Run/Winners.h"
#include "coexec/Tune/Store/Dump.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {

namespace {

cl::opt<std::string> Output(cl::Positional, cl::sub(commands().Dump),
                            cl::sub(commands().Export), cl::init("-"),
                            cl::desc("[FILE]"));
cl::opt<bool> Binary("binary", cl::sub(commands().Dump),
                     cl::desc("MessagePack (default: for .msgpack and .bin)"));
cl::list<std::string> Inputs(cl::Positional, cl::sub(commands().Load),
                             cl::OneOrMore, cl::desc("FILE..."));
cl::opt<std::string> OnlyRun(
    "run", cl::sub(commands().Export), cl::value_desc("name"),
    cl::desc("Take this run's winners (default: each kernel's newest)"));

Records readStore(StringRef Path) {
  return orExit(
      orExit(Store::open(Path, Store::IfMissing::Fail))->everything());
}

Records readRecords(StringRef Path) {
  if (Store::isStore(Path))
    return readStore(Path);
  Expected<FileContents> File = openFile(Path, MaxDumpMebibytes);
  // To SQLite that is a store, as a shard that was killed early leaves it.
  if (File && (*File)->getBufferSize() == 0) {
    warn("'" + Path + "' is empty");
    return Records();
  }
  Expected<Records> All =
      File ? readDump((*File)->getBuffer()) : File.takeError();
  if (!All)
    exitWithError(createFileError(Path, All.takeError()));
  return std::move(*All);
}

/// Stock's compiles tell nothing, since a shard that has no wanted kernel
/// leaves them too.
bool hasUnfinishedRun(Store &Db, const RunGroup &Last) {
  return any_of(orExit(Db.findSince(Last.back().Date)), [](const Result &R) {
    return R.Candidate != Stock || R.JudgedBy == Basis::Measured;
  });
}

} // namespace

Table tabulate(ArrayRef<RunGroup> Runs) {
  constexpr size_t ToTheSecond = 19, EnoughDigits = 12;
  Table T{{"Run", "Date (UTC)", "Results", "Compiler", "Plugin", "Runtime",
           "Commit", "Machine"}};
  for (const RunGroup &Whole : Runs)
    for (const Run &R : Whole)
      T.Rows.push_back({R.label(), R.Date.substr(0, ToTheSecond),
                        std::to_string(R.Results.size()), R.Compiler,
                        R.Plugin.substr(0, EnoughDigits), R.Runtime,
                        R.Commit.substr(0, EnoughDigits), R.Machine});
  return T;
}

int runsCommand() {
  tabulate(storeFromOptions().Runs).print(outs());
  return 0;
}

int dumpCommand() {
  const StringRef Name = Output;
  const bool IsBinary =
      Binary || Name.ends_with(".msgpack") || Name.ends_with(".bin");
  saveOutput(Output,
             writeDump(readStore(StorePath),
                       IsBinary ? Encoding::Binary : Encoding::Json),
             "a dump", [](StringRef Old) {
               return !errorToBool(readDump(Old).takeError());
             });
  return 0;
}

int loadCommand() {
  Records All;
  for (const std::string &Path : Inputs) {
    Records More = readRecords(Path);
    std::ranges::move(More.Results, std::back_inserter(All.Results));
    std::ranges::move(More.Runs, std::back_inserter(All.Runs));
  }
  orExit(orExit(Store::open(StorePath, Store::IfMissing::Create))->add(All));
  outs() << formatv("Merged {0} results and {1} runs.\n", All.Results.size(),
                    All.Runs.size());
  return 0;
}

int exportCommand() {
  const auto [Db, Runs] = storeFromOptions();
  ArrayRef<RunGroup> Wanted = Runs;
  if (!OnlyRun.empty())
    Wanted = *orExit(pickRun(Runs, OnlyRun));
  std::vector<std::string> Warnings;
  const std::vector<Winner> All = orExit(chooseWinners(*Db, Wanted, Warnings));
  if (OnlyRun.empty() && !Runs.empty() && hasUnfinishedRun(*Db, Runs.back()))
    Warnings.emplace_back(
        "the newest run has not finished, so none of its winners are here; "
        "the same command resumes it");
  if (All.empty()) {
    for_each(Warnings, warn);
    exitWithError("the store has no finished run with a winner");
  }
  const json::Value File = TunedFormat.stamp(json::Object{{"kernels", All}});
  saveOutput(Output, formatv("{0:2}\n", File).str(), "a tuned file",
             [](StringRef Old) {
               return !errorToBool(TunedFile::parse(Old).takeError());
             });
  for_each(Warnings, warn);
  if (Output != "-" && !isStream(Output))
    outs() << formatv("Wrote {0}. For CMake: coexec_enable(TARGET TUNED {1})\n",
                      counted(All.size(), "winner"), printable(Output));
  return 0;
}

} // namespace coexec::tune
