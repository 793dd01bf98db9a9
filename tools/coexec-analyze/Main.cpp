//===- Main.cpp - Shows where a kernel's cycles go ------------------------===//

#include "Views.h"
#include "coexec/Analyze/Contest.h"
#include "coexec/Analyze/Trace/Matching.h"
#include "coexec/Analyze/Trace/TracedReport.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Tool.h"
#include "coexec/Support/TargetId.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/BinaryFormat/ELF.h"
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
cl::opt<bool> Judge("judge", cl::cat(Category),
                    cl::desc("Also say whether the second of two code objects "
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

/// The odds for each of \p Kernels.
std::vector<BranchOdds> readOdds(const Build &B,
                                 ArrayRef<const Kernel *> Kernels) {
  std::vector<BranchOdds> All(Kernels.size());
  for (const StringRef Given : TakenOdds) {
    auto [Place, Fraction] = Given.split('=');
    const bool IsOffset = Place.consume_front("+");
    uint64_t Number = 0;
    double Odds = 0;
    if (Place.getAsInteger(IsOffset ? 0 : 10, Number) ||
        Fraction.getAsDouble(Odds) || !(Odds >= 0 && Odds <= 1))
      refuse(B, "--taken=" + Given +
                    " must be a line or +offset, '=', and odds from "
                    "0 to 1");
    bool Found = false;
    for (const auto &[K, Own] : zip_equal(Kernels, All)) {
      for (const auto &[Index, Line] : enumerate(K->Lines)) {
        const bool IsThere =
            IsOffset ? Number == Line.Offset
                     : Number == Line.Line ||
                           (Number != 0 && Number == Line.CallerLine);
        const verify::FinalInstruction &I = K->Final[Index];
        if (!I.isBranch() || !I.FallsThrough || !IsThere)
          continue;
        Own[Index] = Odds;
        Found = true;
      }
    }
    if (!Found)
      refuse(B, "--taken=" + Given + " names no conditional branch");
  }
  return All;
}

ReportOptions reportOptions(const BranchOdds &Odds) {
  return {{.LdsBytes = given(LdsBytes),
           .BlockSize = given(BlockSize),
           .Trips = TripRange::parse(Trips),
           .Waves = given(Waves)},
          Odds,
          Timeline || !TraceFile.empty() || !PageFile.empty()};
}

void load(Build &B) {
  B.File = orRefuse(B, openInput(B.Path));
  if (Judge && !B.File->getBuffer().starts_with(ELF::ElfMagic))
    refuse(B, "--judge needs a code object");
  B.Read = orRefuse(B, readKernels(*B.File, {GpuName, KernelName, ModelFile}));
  const std::vector<BranchOdds> Odds = readOdds(
      B, to_vector_of<const Kernel *>(make_pointer_range(B.Read.Kernels)));
  for (const auto &[K, Own] : zip_equal(B.Read.Kernels, Odds)) {
    if (Verify)
      B.Findings.push_back(verify::verify(K.Final));
    else
      B.Reports.push_back(analyse(std::move(K), reportOptions(Own)));
  }
}

void loadMeasured(Build &B, const ThreadTrace &Trace) {
  const InputOptions Options{GpuName, KernelName, ModelFile};
  B.Measured = orRefuse(
      B, Paths.empty()
             ? kernelsOfTrace(Trace, Options)
             : kernelsInTrace(*orRefuse(B, openInput(B.Path)), Trace, Options));
  const std::vector<BranchOdds> Odds =
      readOdds(B, map_to_vector(B.Measured, [](const MeasuredKernel &M) {
                 return &M.Code;
               }));
  for (const auto &[M, Own] : zip_equal(B.Measured, Odds))
    B.Reports.push_back(analyseAsTraced(M, Trace.Path, reportOptions(Own)));
  if (FitFile.empty())
    return;
  B.Fit = orRefuse(B, fitModel(B.Reports));
  orExit(writeFile(FitFile, formatModelFile(B.Fit->Fitted)));
}

void save(StringRef Path, Builds All, void (*Write)(Builds, raw_ostream &)) {
  if (!Path.empty())
    orExit(writeFileWith(Path, [&](raw_ostream &OS) { Write(All, OS); }));
}

JudgedObject forJudging(const Build &B) {
  JudgedObject Object{B.File->getBuffer(), {}, B.Read.SkippedKernels};
  for (const KernelReport &Report : B.Reports)
    Object.Functions.push_back(Report.Judged);
  return Object;
}

bool isWrong(const Build &B) {
  return any_of(B.Findings, [](ArrayRef<verify::Finding> OfKernel) {
    return is_contained(map_range(OfKernel, std::mem_fn(&verify::Finding::Is)),
                        verify::Severity::Wrong);
  });
}

/// The verifier's silence means nothing for code that it could not read.
void checkAllVerified(const Build &B) {
  if (!B.Read.SkippedKernels.empty())
    refuse(B, B.Read.SkippedKernels.front());
  for (const Kernel &K : B.Read.Kernels)
    if (Error E = checkUnderstood(K))
      refuse(B, toString(std::move(E)));
}

int run() {
  checkArguments();
  const ThreadTrace Trace =
      isMeasured() ? orExit(readThreadTrace(MeasuredPath)) : ThreadTrace();
  checkNotOverwritten(Trace.Files);
  std::vector<Build> All(std::max<size_t>(1, Paths.size()));
  for (const auto &[Index, B] : enumerate(All)) {
    B.Path = !Paths.empty() ? Paths[Index] : isMeasured() ? Trace.Path : "-";
    const ScopedFatalErrorHandler Backstop(refuseDamaged, &B);
    if (isMeasured())
      loadMeasured(B, Trace);
    else
      load(B);
  }
  if (Judge)
    All.back().Judged =
        compareObjects(forJudging(All.back()), forJudging(All.front()));
  if (Verify)
    (Json ? writeFindingsJson : printFindings)(All, outs());
  else if (Json)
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
  if (any_of(All, isWrong))
    return 2;
  if (Verify)
    for_each(All, checkAllVerified);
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
