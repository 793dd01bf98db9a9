//===- Main.cpp - Schedules a saved region without a compiler -------------===//
//
// Reproduces a slow or odd schedule from the region alone, and prints the new
// order by node number, as the trace refers to them:
//
//   llc ... -coexec-dump-regions=regions kernel.ll
//   coexec-replay --trace regions/kernel.3.pre-ra.json
//
//===----------------------------------------------------------------------===//

#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Schedule/Problem/RegionFile.h"
#include "coexec/Schedule/Search/Search.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"

using namespace coexec;
using namespace llvm;

namespace {

/// Ample for MaxRegionSize instructions, and bounds the parser's memory.
constexpr uint64_t MaxMebibytes = 64;

Expected<Region> loadRegion(StringRef Path) {
  Expected<FileContents> File = openFile(Path, MaxMebibytes);
  if (!File)
    return File.takeError();
  Expected<Region> R = readRegion((*File)->getBuffer());
  // Each block ends in a marker, which is not an instruction.
  if (R && R->Code.size() > MaxRegionSize + R->Blocks.size())
    return createStringError("it has more than %u instructions", MaxRegionSize);
  return R;
}

} // namespace

int main(int Count, char **Arguments) {
  const InitLLVM Init(Count, Arguments);
  cl::OptionCategory Category("Options");
  const cl::opt<std::string> Path(cl::Positional, cl::Required,
                                  cl::cat(Category), cl::desc("<region.json>"));
  const cl::opt<Effort> Level(
      "effort", cl::cat(Category), cl::init(Effort::Default),
      cl::desc("How long to search"),
      cl::values(clEnumValN(Effort::Fast, "fast", "A few hundred orders"),
                 clEnumValN(Effort::Default, "default", "A few thousand"),
                 clEnumValN(Effort::Max, "max", "Three times as many")));
  const cl::opt<std::string> Only("ordering", cl::cat(Category),
                                  cl::value_desc("name"),
                                  cl::desc("Search from this ordering only"));
  const cl::opt<std::string> Overrides(
      "heuristics", cl::cat(Category), cl::value_desc("name=value,..."),
      cl::desc("Override constants of the search"));
  const cl::opt<bool> Trace("trace", cl::cat(Category),
                            cl::desc("Print the ready queues and each pick"));
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "coexec-replay " COEXEC_VERSION "\n"; });
  cl::ParseCommandLineOptions(
      Count, Arguments,
      "Schedules a region that -coexec-dump-regions saved.\n\n"
      "  coexec-replay --trace regions/kernel.3.pre-ra.json\n");

  const ExitOnError Exit("coexec-replay: error: ");
  if (!Only.empty() && none_of(allOrderings(), [&](const Ordering &O) {
        return O.Name == Only;
      }))
    Exit(createStringError("there is no ordering '" + Only + "'"));
  Heuristics Constants;
  if (Overrides.getNumOccurrences() != 0)
    if (const std::string Wanted = Constants.set(Overrides); !Wanted.empty())
      Exit(createStringError("--heuristics must be " + Wanted));
  Expected<Region> R = loadRegion(Path);
  if (!R)
    Exit(createFileError(Path, R.takeError()));

  SearchOptions Options;
  Options.Budget = SearchBudget(Level, 1, Constants);
  Options.Constants = &Constants;
  Options.OnlyOrdering = Only;
  Options.Trace = Trace ? &outs() : nullptr;
  const Decision D = findOrder(*R, Options);
  outs() << formatv("ordering {0}, modelled cycles {1:F0} -> {2:F0}",
                    D.Ordering, D.CyclesBefore, D.CyclesAfter);
  if (!R->Allocated)
    outs() << formatv(", live vector registers {0} -> {1} of {2}",
                      D.PeakBefore.Vector, D.PeakAfter.Vector,
                      R->Budget.Vector);
  outs() << '\n';
  for (const NodeId N : D.Nodes)
    if (const StringRef Opcode = R->Code[N].Opcode.name(); !Opcode.empty())
      outs() << formatv("{0,6} {1}\n", formatv("#{0}", N), Opcode);
  Exit(flushStandardOutput());
}
