//===- StoreCommands.cpp - coexec-tune dump, load, export and runs --------===//

#include "Options.h"
#include "Views.h"
#include "coexec/Support/Files.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Serialize.h"
#include "coexec/Tune/Store/Dump.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {

/// An entry of a tuned file.
struct Winner {
  std::string Name;
  std::string Gpu;
  Basis JudgedBy = Basis::Modelled;
  AttributeMap Attributes;
  std::string StockCode; ///< What it won against. It is not in the file.

  void fields(auto &&Field) {
    Field("name", Name);
    Field("gpu", Gpu);
    Field("basis", JudgedBy);
    Field("attributes", Attributes);
  }
};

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

/// By kernel name and GPU, which is all that the plugin can tell apart.
using Winners = std::map<std::pair<std::string, std::string>, Winner>;

Winners winnersOf(ArrayRef<Result> Results) {
  Winners All;
  for (const KernelResults &K : groupByKernel(Results)) {
    const Result &R = *K.winner().Compile;
    if (K.stock().failure())
      continue;
    const auto [Known, IsNew] = All.try_emplace(
        {R.Kernel, R.Gpu},
        Winner{R.Kernel, R.Gpu, K.basis(), R.Attributes, K.baseline().Code});
    if (!IsNew && Known->second.Attributes != R.Attributes) {
      warn("'" + R.Source + "' is not the only source with a '" + R.Kernel +
           "' for " + R.Gpu + ", and their winners differ; keeping stock");
      Known->second.Attributes = attributesOf(Stock, 0, "");
    }
  }
  return All;
}

/// A newer winner replaces an older one, but a modelled one never replaces a
/// measured one.
Expected<Winners> chooseWinners(Store &Db, ArrayRef<RunGroup> Runs) {
  Winners All, Newest;
  for (const RunGroup &Whole : Runs) {
    Expected<std::vector<Result>> Results = resultsOf(Db, Whole);
    if (!Results)
      return Results.takeError();
    for (const auto &[Key, Newer] : winnersOf(*Results)) {
      Newest[Key] = Newer;
      if (Newer.JudgedBy >= All[Key].JudgedBy)
        All[Key] = Newer;
    }
  }
  for (const auto &[Key, W] : All)
    if (W.StockCode != Newest[Key].StockCode)
      warn("the code of '" + W.Name + "' for " + W.Gpu +
           " has changed since its winner was measured; measure it again, or "
           "take the model's with --run");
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
  Winners All;
  if (Error E = chooseWinners(*Opened->Db, Wanted).moveInto(All))
    return E;
  if (All.empty())
    return createStringError("the store has no finished run with a winner");
  for (const Winner &W : make_second_range(All))
    if (W.Attributes.contains(ExpertAttribute.str()))
      warn("the file turns on expert scheduling mode for '" + W.Name + "' on " +
           W.Gpu + "; users report faults with it on some steppings");
  const json::Value File = TunedFormat.stamp(
      json::Object{{"kernels", json::Array(make_second_range(All))}});
  if (Error E = saveOutput(Output, formatv("{0:2}\n", File).str()))
    return std::move(E);
  if (Output != "-" && !isStream(Output))
    outs() << formatv(
        "Wrote {0} winner{1}. For CMake: coexec_enable(TARGET TUNED {2})\n",
        All.size(), All.size() == 1 ? "" : "s", printable(Output));
  return 0;
}

} // namespace coexec::tune
