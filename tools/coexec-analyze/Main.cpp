//===- Main.cpp - Shows where a kernel's cycles go ------------------------===//

#include "Views.h"
#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/Trace/Matching.h"
#include "coexec/Analyze/Trace/TracedReport.h"
#include "coexec/Analyze/TritonCache.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Containers.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "coexec/Support/TargetId.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"

using namespace coexec;
using namespace llvm;

namespace {

constexpr StringRef Overview =
    R"(Shows where an AMD GPU kernel's cycles go, from a timing model.
Reads assembly, disassembly, code objects, bundles, libraries and HIP programs.

  coexec-analyze kernel.s
  coexec-analyze --kernel=attention --html=report.html ./program
  coexec-analyze stock.s coexec.s
  coexec-analyze --mcpu=gfx950 --timeline < pasted-loop.s
  coexec-analyze --verify kernel.co
  coexec-analyze --measured=trace-folder --fit=model.json
)";

cl::OptionCategory Category("Options");
cl::list<std::string> Paths(cl::Positional, cl::cat(Category),
                            cl::desc("[FILE [OTHER-BUILD]]"));
cl::opt<std::string> GpuName(
    "mcpu", cl::cat(Category), cl::value_desc("gpu"),
    cl::desc(
        "The GPU of code that names none, or the one to take from a bundle"));
cl::opt<std::string> KernelName("kernel", cl::cat(Category),
                                cl::value_desc("name"),
                                cl::desc("Only the kernels with this name"));
cl::opt<unsigned> Waves("waves", cl::cat(Category), cl::value_desc("count"),
                        cl::desc("Waves per SIMD, instead of as many as fit"));
cl::opt<unsigned> LdsBytes("lds", cl::cat(Category), cl::value_desc("bytes"),
                           cl::desc("A workgroup's LDS, static and dynamic"));
cl::opt<unsigned> BlockSize("block-size", cl::cat(Category),
                            cl::value_desc("count"),
                            cl::desc("Work-items in each workgroup"));
cl::opt<std::string>
    Trips("trips", cl::cat(Category), cl::value_desc("count or range"),
          cl::desc("Trips of the matrix loops whose code does not state them"));
cl::list<std::string>
    TakenOdds("taken", cl::cat(Category), cl::CommaSeparated,
              cl::value_desc("place=odds"),
              cl::desc("How often the branch at a line or +offset jumps, from "
                       "0 to 1"));
cl::opt<std::string>
    ModelFile("model", cl::cat(Category), cl::value_desc("file"),
              cl::desc("Override constants of the timing model"));
cl::opt<std::string>
    MeasuredPath("measured", cl::cat(Category), cl::value_desc("folder"),
                 cl::desc("Show what `rocprofv3 --att` measured beside the "
                          "model; takes its folder or its stats_*.csv"));
cl::opt<std::string>
    FitFile("fit", cl::cat(Category), cl::value_desc("file"),
            cl::desc("Write the model file that best explains --measured"));
cl::opt<bool> Json("json", cl::cat(Category),
                   cl::desc("Print JSON instead of text"));
cl::opt<bool> Verify("verify", cl::cat(Category),
                     cl::desc("Check the waits and hazards of any number of "
                              "files instead; exit with 2 if one is wrong"));
cl::opt<bool>
    Judge("judge", cl::cat(Category),
          cl::desc("Also say whether the second of two compiled files "
                   "may replace the first"));
cl::opt<bool> Timeline("timeline", cl::cat(Category),
                       cl::desc("Also print an iteration cycle by cycle"));
cl::opt<std::string> TraceFile("trace", cl::cat(Category),
                               cl::value_desc("file"),
                               cl::desc("Write a trace for ui.perfetto.dev"));
cl::opt<std::string> PageFile("html", cl::cat(Category), cl::value_desc("file"),
                              cl::desc("Write a self-contained page"));

std::optional<unsigned> given(const cl::opt<unsigned> &Option) {
  return Option.getNumOccurrences() != 0 ? std::optional(Option.getValue())
                                         : std::nullopt;
}

bool isMeasured() { return MeasuredPath.getNumOccurrences() != 0; }

void checkNotOverwritten(ArrayRef<std::string> Inputs) {
  for (const std::string &Path : Inputs)
    for (const StringRef Output :
         {StringRef(TraceFile), StringRef(PageFile), StringRef(FitFile)})
      if (sys::fs::equivalent(Path, Output))
        exitWithError("'" + Output + "' is an input, and would be overwritten");
}

void checkTraceArguments() {
  if (isMeasured() && (Verify || Paths.size() > 1))
    exitWithError(
        "--measured goes with one file at most, and not with --verify");
  if (FitFile.getNumOccurrences() == 0)
    return;
  if (!isMeasured())
    exitWithError("--fit needs a trace; give it with --measured");
  if (FitFile.empty() || FitFile == "-")
    exitWithError("--fit needs the name of a file");
  for (const StringRef Other : {StringRef(TraceFile), StringRef(PageFile)})
    if (!Other.empty() && absolutePath(Other) == absolutePath(FitFile))
      exitWithError("'" + Other + "' is named for two outputs");
}

/// Leaves it as Clang spells it.
void readGpuName() {
  if (GpuName.empty())
    return;
  Expected<TargetId> Target = TargetId::parse(GpuName);
  if (!Target)
    exitWithError("--mcpu: " + toString(Target.takeError()));
  if (!findGpu(Target->Processor))
    exitWithError("there is no model of '" + GpuName + "'");
  GpuName = Target->str();
}

void checkArguments() {
  if (Verify && (Timeline || !TraceFile.empty() || !PageFile.empty()))
    exitWithError("--verify times nothing, so it cannot go with "
                  "--timeline, --trace or --html");
  if (Paths.size() > 2 && !Verify)
    exitWithError("give one file, or two to compare");
  if (Judge && (Verify || Paths.size() != 2))
    exitWithError("--judge needs two files, and no --verify");
  readGpuName();
  if (given(Waves) && (Waves < 1 || Waves > 16))
    exitWithError("--waves must be from 1 to 16");
  if (given(BlockSize) && (BlockSize < 1 || BlockSize > DefaultLaunchBound))
    exitWithError("--block-size must be from 1 to 1024");
  if (Trips.getNumOccurrences() != 0 && !TripRange::parse(Trips))
    exitWithError("--trips must be " + TripRange::Syntax);
  if (Json && Timeline)
    exitWithError("--timeline is text; use --trace for events as JSON");
  checkTraceArguments();
  std::vector<std::string> Inputs(Paths.begin(), Paths.end());
  Inputs.push_back(ModelFile);
  checkNotOverwritten(Inputs);
}

/// Errors quote the input, which may have any characters.
[[noreturn]] void refuse(const Build &B, const Twine &Reason) {
  exitWithError(printable(
      ("'" + (B.Path == "-" ? "<stdin>" : B.Path) + "': " + Reason).str()));
}

template <typename T> T orRefuse(const Build &B, Expected<T> Value) {
  if (!Value)
    refuse(B, toString(Value.takeError()));
  return std::move(*Value);
}

/// LLVM gives up on some kinds of damage without returning an error.
void refuseDamaged(void *B, const char *Reason, bool) {
  refuse(*static_cast<Build *>(B), Twine("it is damaged: ") + Reason);
}

/// One value of --taken.
struct GivenOdds {
  StringRef Text;
  bool IsOffset = false;
  uint64_t Place = 0;
  double Odds = 0;

  bool names(const Listing &Line) const {
    return IsOffset
               ? Place == Line.Offset
               : Place == Line.Line || (Place != 0 && Place == Line.CallerLine);
  }
};

std::vector<GivenOdds> readTaken(const Build &B) {
  std::vector<GivenOdds> All;
  for (const StringRef Text : TakenOdds) {
    auto [Place, Fraction] = Text.split('=');
    GivenOdds &Given =
        All.emplace_back(GivenOdds{Text, Place.consume_front("+")});
    if (Place.getAsInteger(Given.IsOffset ? 0 : 10, Given.Place) ||
        Fraction.getAsDouble(Given.Odds) ||
        !(Given.Odds >= 0 && Given.Odds <= 1))
      refuse(B, "--taken=" + Text +
                    " must be a line or +offset, '=', and odds from "
                    "0 to 1");
  }
  return All;
}

BranchOdds oddsIn(const Kernel &K, ArrayRef<GivenOdds> Taken) {
  BranchOdds Odds;
  for (const GivenOdds &Given : Taken)
    for (const auto &[Index, Line] : enumerate(K.Lines))
      if (const verify::FinalInstruction &I = K.Final[Index];
          I.isBranch() && I.FallsThrough && Given.names(Line))
        Odds[Index] = Given.Odds;
  return Odds;
}

/// Removes from \p Unmatched those that name a branch of \p K.
void match(const Kernel &K, std::vector<GivenOdds> &Unmatched) {
  erase_if(Unmatched,
           [&](const GivenOdds &Given) { return !oddsIn(K, Given).empty(); });
}

void checkAllMatched(const Build &B, ArrayRef<GivenOdds> Unmatched) {
  if (!Unmatched.empty())
    refuse(B, "--taken=" + Unmatched.front().Text +
                  " names no conditional branch");
}

/// Its own comes first. The others' stand in, since two builds of a kernel have
/// one launch.
std::vector<TritonLaunch> findTritonLaunches(const Build &B) {
  std::vector<TritonLaunch> Found;
  for (const std::string &Path : Paths)
    if (std::optional<TritonLaunch> Beside = TritonLaunch::findBeside(Path))
      Found.insert(Path == B.Path ? Found.begin() : Found.end(),
                   std::move(*Beside));
  return Found;
}

/// Adds a caveat to \p K if the model file does not apply to it, and if its
/// launch comes from a file that nobody has named.
ReportOptions optionsFor(Kernel &K, ArrayRef<GivenOdds> Taken,
                         ArrayRef<TritonLaunch> Launches) {
  if (std::string Missing = describeMissingSection(K.Model, ModelFile);
      !Missing.empty())
    K.Caveats.push_back(std::move(Missing));
  StatedLaunch Stated{.LdsBytes = given(LdsBytes),
                      .BlockSize = given(BlockSize),
                      .Trips = TripRange::parse(Trips),
                      .Waves = given(Waves)};
  const TritonLaunch *Stored =
      find_if(Launches, [&](const TritonLaunch &L) { return L.describes(K); });
  if (Stored != Launches.end()) {
    Stated.BlockSize = Stated.BlockSize.value_or(Stored->BlockSize);
    Stated.DynamicLds = Stored->DynamicLds;
    if (!Stated.LdsBytes)
      K.Caveats.push_back("the size of its LDS is from " + Stored->Path);
  }
  return {Stated, oddsIn(K, Taken)};
}

/// Returns why the verifier's silence would not vouch for the file, if it would
/// not.
std::string load(Build &B) {
  B.File = orRefuse(B, openInput(B.Path));
  if (Judge && !isContainer(B.File->getBuffer()))
    refuse(B, "--judge needs a code object");
  // A comparison pairs the kernels of two files.
  B.KeepsAll = !Verify && Paths.size() == 2;
  B.FindsSources = !PageFile.empty();
  std::vector<GivenOdds> Unmatched = readTaken(B);
  if (!Verify)
    B.Analyse = [Taken = Unmatched,
                 Launches = findTritonLaunches(B)](Kernel K) {
      const ReportOptions Options = optionsFor(K, Taken, Launches);
      return analyse(std::move(K), Options);
    };
  std::string Unread;
  if (Error E = B.read([&](const Kernel &K) {
        match(K, Unmatched);
        if (Unread.empty())
          Unread = toString(checkUnderstood(K));
      }))
    refuse(B, toString(std::move(E)));
  checkAllMatched(B, Unmatched);
  if (Judge && B.CodeObjects.size() != 1)
    refuse(B, "--judge needs one code object, and it has several; give the "
              "object of one source, and choose its GPU with --mcpu");
  if (!B.Read.SkippedKernels.empty())
    return B.Read.SkippedKernels.front();
  if (Unread.empty() && !B.Read.SkippedGpus.empty())
    return B.Read.SkippedGpus.front() +
           "; --mcpu verifies one GPU's code alone";
  return Unread;
}

std::shared_ptr<SourceFiles> sourcesOf(const TracedKernel &Traced) {
  auto Sources = std::make_shared<SourceFiles>();
  for (const TraceRow &Row : Traced.Rows)
    for (const StringRef Frame : split(Row.Source, " -> "))
      Sources->add(Frame.rsplit(':').first);
  return Sources;
}

void loadMeasured(Build &B, const ThreadTrace &Trace) {
  B.Measured = orRefuse(B, Paths.empty()
                               ? kernelsOfTrace(Trace, B.Options)
                               : kernelsInTrace(*orRefuse(B, openInput(B.Path)),
                                                Trace, B.Options));
  const std::vector<GivenOdds> Taken = readTaken(B);
  const std::vector<TritonLaunch> Launches = findTritonLaunches(B);
  std::vector<GivenOdds> Unmatched = Taken;
  for (MeasuredKernel &M : B.Measured) {
    match(M.Code, Unmatched);
    const ReportOptions Options = optionsFor(M.Code, Taken, Launches);
    B.Reports.push_back(analyseAsTraced(M, Trace.Path, Options));
    B.Sources.push_back(sourcesOf(*M.Traced));
  }
  B.KernelCount = B.Reports.size();
  checkAllMatched(B, Unmatched);
  if (FitFile.empty())
    return;
  B.Fit = orRefuse(B, fitModel(B.Reports));
  orExit(saveFit(B.Fit->Fitted, FitFile, "--fit", isFitted));
}

void save(StringRef Path, Builds All, void (*Write)(Builds, raw_ostream &)) {
  if (!Path.empty())
    orExit(writeFileWith(Path, [&](raw_ostream &OS) { Write(All, OS); }));
}

JudgedObject forJudging(const Build &B) {
  JudgedObject Object{
      B.CodeObjects.front()->getBuffer(), {}, B.Read.SkippedKernels};
  for (const KernelReport &Report : B.Reports)
    Object.Functions.push_back(Report.Judged);
  return Object;
}

/// \p Unread has what load() returned for each build.
int verifyAll(Builds All, ArrayRef<std::string> Unread) {
  if (!(Json ? writeFindingsJson : printFindings)(All, outs()))
    return 2;
  for (const auto &[B, Reason] : zip_equal(All, Unread))
    if (!Reason.empty())
      refuse(B, Reason);
  return 0;
}

int run() {
  checkArguments();
  const ThreadTrace Trace =
      isMeasured() ? orExit(readThreadTrace(MeasuredPath)) : ThreadTrace();
  checkNotOverwritten(Trace.Files);
  std::vector<Build> All(std::max<size_t>(1, Paths.size()));
  std::vector<std::string> Unread;
  for (const auto &[Index, B] : enumerate(All)) {
    B.Options = {GpuName, KernelName, ModelFile};
    B.Path = !Paths.empty() ? Paths[Index] : isMeasured() ? Trace.Path : "-";
    const ScopedFatalErrorHandler Backstop(refuseDamaged, &B);
    if (isMeasured())
      loadMeasured(B, Trace);
    else
      Unread.push_back(load(B));
  }
  if (Verify)
    return verifyAll(All, Unread);
  if (Judge)
    All.back().Judged =
        compareObjects(forJudging(All.back()), forJudging(All.front()));
  if (Json)
    writeJson(All, outs());
  else if (All.size() == 2)
    printComparison(All.front(), All.back(), outs());
  else
    printSummary(All.front(), outs());
  if (Timeline)
    for (const Build &B : All)
      printTimeline(B, outs());
  if (const std::optional<ModelFit> &Fit = All.front().Fit; Fit && !Json)
    printFit(*Fit, FitFile, outs());
  save(TraceFile, All, writeTrace);
  save(PageFile, All, writePage);
  return 0;
}

} // namespace

int main(int Count, char **Arguments) {
  const InitLLVM Init(Count, Arguments);
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter(
      [](raw_ostream &OS) { OS << "coexec-analyze " COEXEC_VERSION "\n"; });
  cl::ParseCommandLineOptions(Count, Arguments, Overview);
  return runTool("coexec-analyze", run);
}
