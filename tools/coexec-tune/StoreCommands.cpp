//===- StoreCommands.cpp - coexec-tune dump, load, export and runs --------===//

#include "Options.h"
#include "Views.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Run/Winners.h"
#include "coexec/Tune/Serialize.h"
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

Expected<Records> readStore(StringRef Path) {
  auto Db = Store::open(Path, Store::IfMissing::Fail);
  if (!Db)
    return Db.takeError();
  return (*Db)->everything();
}

Expected<Records> readRecords(StringRef Path) {
  if (Store::isStore(Path))
    return readStore(Path);
  Expected<FileContents> File = openFile(Path, MaxDumpMebibytes);
  if (!File)
    return createFileError(Path, File.takeError());
  // To SQLite that is a store, as a shard that was killed early leaves it.
  if ((*File)->getBufferSize() == 0) {
    warn("'" + Path + "' is empty");
    return Records();
  }
  Expected<Records> All = readDump((*File)->getBuffer());
  if (!All)
    return createFileError(Path, All.takeError());
  return All;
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

Expected<int> runsCommand() {
  Expected<OpenedStore> Opened = storeFromOptions();
  if (!Opened)
    return Opened.takeError();
  tabulate(Opened->Runs).print(outs());
  return 0;
}

Expected<int> dumpCommand() {
  Expected<Records> All = readStore(StorePath);
  if (!All)
    return All.takeError();
  const StringRef Name = Output;
  const bool IsBinary =
      Binary || Name.ends_with(".msgpack") || Name.ends_with(".bin");
  if (Error E = saveOutput(Output, writeDump(*All, IsBinary ? Encoding::Binary
                                                            : Encoding::Json)))
    return std::move(E);
  return 0;
}

Expected<int> loadCommand() {
  Records All;
  for (const std::string &Path : Inputs) {
    Expected<Records> More = readRecords(Path);
    if (!More)
      return More.takeError();
    std::ranges::move(More->Results, std::back_inserter(All.Results));
    std::ranges::move(More->Runs, std::back_inserter(All.Runs));
  }
  auto Db = Store::open(StorePath, Store::IfMissing::Create);
  if (!Db)
    return Db.takeError();
  if (Error E = (*Db)->add(All))
    return std::move(E);
  outs() << formatv("Merged {0} results and {1} runs.\n", All.Results.size(),
                    All.Runs.size());
  return 0;
}

Expected<int> exportCommand() {
  Expected<OpenedStore> Opened = storeFromOptions();
  if (!Opened)
    return Opened.takeError();
  ArrayRef<RunGroup> Wanted = Opened->Runs;
  if (!OnlyRun.empty()) {
    Expected<const RunGroup *> Picked = pickRun(Opened->Runs, OnlyRun);
    if (!Picked)
      return Picked.takeError();
    Wanted = **Picked;
  }
  std::vector<Winner> All;
  std::vector<std::string> Warnings;
  if (Error E = chooseWinners(*Opened->Db, Wanted, Warnings).moveInto(All))
    return E;
  if (All.empty())
    return createStringError("the store has no finished run with a winner");
  const json::Value File = TunedFormat.stamp(json::Object{{"kernels", All}});
  if (Error E = saveOutput(Output, formatv("{0:2}\n", File).str()))
    return std::move(E);
  for_each(Warnings, warn);
  if (Output != "-" && !isStream(Output))
    outs() << formatv(
        "Wrote {0} winner{1}. For CMake: coexec_enable(TARGET TUNED {2})\n",
        All.size(), All.size() == 1 ? "" : "s", printable(Output));
  return 0;
}

} // namespace coexec::tune
