//===- Formats.cpp - Every format that we parse ourselves -----------------===//

#include "Formats.h"
#include "coexec/Analyze/Advice.h"
#include "coexec/Analyze/Trace/Matching.h"
#include "coexec/Analyze/Trace/TracedReport.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Model/ModelFile.h"
#include "coexec/Schedule/Problem/RegionFile.h"
#include "coexec/Schedule/Search/Search.h"
#include "coexec/Support/Digest.h"
#include "coexec/Support/KernelName.h"
#include "coexec/Support/TunedFile.h"
#include "coexec/Tune/Input/CompileDatabase.h"
#include "coexec/Tune/Input/LaunchFile.h"
#include "coexec/Tune/Recording/Recording.h"
#include "coexec/Tune/Run/History.h"
#include "coexec/Tune/Store/Dump.h"
#include "coexec/Tune/Store/Migration.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include <fstream>

using namespace llvm;

namespace coexec::fuzz {
namespace {

template <typename T> bool isOk(Expected<T> Value) {
  return !errorToBool(Value.takeError());
}

/// For the readers that take a path. It goes when the process ends.
class Scratch {
public:
  Scratch() {
    SmallString<128> Name;
    cantFail(errorCodeToError(sys::fs::createUniqueDirectory("coexec", Name)));
    Path = Name.str();
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() { std::ignore = sys::fs::remove_directories(Path); }

  static std::string save(StringRef Name, StringRef Bytes) {
    static const Scratch Shared;
    const std::string File = (Shared.Path + "/" + Name).str();
    std::ignore = sys::fs::create_directories(sys::path::parent_path(File));
    std::ofstream(File) << std::string_view(Bytes);
    return File;
  }

private:
  std::string Path;
};

bool acceptsCode(StringRef Bytes) {
  const auto Read =
      expectedToOptional(readKernels({Bytes, "fuzz"}, {"gfx950", "", ""}));
  if (!Read)
    return false;
  for (const Kernel &K : Read->Kernels) {
    const KernelReport Report = analyse(K, {});
    for (const LoopReport &Loop : Report.timelines()) {
      adviseOn(Loop);
      Report.eventsOf(Loop);
    }
    verify::verify(K.Final);
  }
  return true;
}

bool acceptsTraceAt(StringRef Path) {
  const auto Trace = expectedToOptional(readThreadTrace(Path));
  if (!Trace)
    return false;
  const auto Kernels =
      expectedToOptional(kernelsOfTrace(*Trace, {"gfx942", "", ""}));
  if (!Kernels)
    return false;
  for (const MeasuredKernel &M : *Kernels)
    analyseAsTraced(M, Path, {});
  return true;
}

/// The folder's other files are the seeds.
bool acceptsTraceWith(StringRef Name, StringRef Bytes) {
  std::string Path;
  for (const StringRef File :
       {"code.json", "filenames.json", "se0_sm0_sl0_wv0.json"}) {
    const std::string Seed = (COEXEC_TEST_DIR "/fuzz/seeds/" + File).str();
    Path =
        Scratch::save(("ui_output_agent_1_dispatch_1/" + File).str(),
                      File == Name ? Bytes.str() : cantFail(readFile(Seed, 1)));
  }
  return acceptsTraceAt(sys::path::parent_path(Path));
}

bool acceptsRegion(StringRef Bytes) {
  SearchOptions Brief;
  Brief.Budget = SearchBudget(Effort::Default, 1e-4);
  const std::optional<Region> R = expectedToOptional(readRegion(Bytes));
  if (R)
    findOrder(*R, Brief);
  return R.has_value();
}

bool acceptsDump(StringRef Bytes) {
  auto All = expectedToOptional(tune::readDump(Bytes));
  if (!All)
    return false;
  tune::migrate(All->Results); // As a store does before they are ranked.
  tune::costsOf(All->Results);
  return true;
}

bool acceptsLaunchFile(StringRef Bytes) {
  static const std::string Given =
      Scratch::save("given.bin", std::string(64, 'x'));
  return isOk(
      tune::parseLaunchFile(Bytes, pathFrom(Given, "k.yaml"), "gfx942"));
}

/// With a new checksum, so that the damage reaches the checks behind that.
bool acceptsRecording(StringRef Bytes) {
  auto Document = expectedToOptional(parseJson(Bytes));
  json::Object *Top = Document ? Document->getAsObject() : nullptr;
  if (!Top)
    return isOk(tune::RecordingIndex::parse(Bytes));
  json::Object Covered = *Top;
  for (const StringRef Field : {"format", "version", "checksum"})
    Covered.erase(Field);
  (*Top)["checksum"] = digestOf(toJsonText(std::move(Covered)));
  const auto Index =
      expectedToOptional(tune::RecordingIndex::parse(toJsonText(*Document)));
  if (!Index)
    return false;
  for (const tune::RecordedKernel &K : Index->Kernels)
    for (const tune::RecordedLaunch &L : K.Launches) {
      L.grid();
      L.argumentBytes();
    }
  return true;
}

bool acceptsPlan(StringRef Bytes) {
  const launch::DriverPlan Plan = launch::readDriverPlan(Bytes);
  size_t Translated = 0;
  for (const CommandLine &Job : Plan.Jobs)
    if (launch::isDeviceCompile(Job) || launch::isDeviceLink(Job))
      Translated += isOk(launch::translateJob(Job)) ? 1 : 0;
  return Translated == 2;
}

/// The lines are a name, a symbol and a target ID.
bool acceptsNames(StringRef Bytes) {
  const auto [Name, Rest] = Bytes.split('\n');
  const auto [Symbol, Target] = Rest.split('\n');
  findKernels(Symbol.str(), Name);
  shortNamesOf(Symbol.str());
  return isOk(TargetId::parse(Target));
}

constexpr Format Formats[] = {
    {"code", "lit/Inputs/fragment.s", acceptsCode},
    {"listing", "fuzz/seeds/listing.txt", acceptsCode},
    {"stats", "fuzz/seeds/stats.csv",
     [](StringRef Bytes) {
       return acceptsTraceAt(Scratch::save("stats.csv", Bytes));
     }},
    {"trace_code", "fuzz/seeds/code.json",
     [](StringRef Bytes) { return acceptsTraceWith("code.json", Bytes); }},
    {"trace_index", "fuzz/seeds/filenames.json",
     [](StringRef Bytes) { return acceptsTraceWith("filenames.json", Bytes); }},
    {"trace_wave", "fuzz/seeds/se0_sm0_sl0_wv0.json",
     [](StringRef Bytes) {
       return acceptsTraceWith("se0_sm0_sl0_wv0.json", Bytes);
     }},
    {"region", "data/region-v1.json", acceptsRegion},
    {"model", "data/model-v1.json",
     [](StringRef Bytes) {
       return isOk(applyModelFile(*findGpu("gfx950"),
                                  Scratch::save("model.json", Bytes)));
     }},
    {"tuned", "data/tuned-v2.json",
     [](StringRef Bytes) {
       return isOk(TunedFile::read(Scratch::save("tuned.json", Bytes)));
     }},
    {"launch", "data/launch-v1.yaml", acceptsLaunchFile},
    {"database", "fuzz/seeds/compile_commands.json",
     [](StringRef Bytes) {
       return isOk(tune::parseCompileDatabase(Bytes, "/db.json"));
     }},
    {"dump", "data/results-v1.json", acceptsDump},
    {"packed_dump", "data/results-v1.msgpack", acceptsDump},
    {"job", "data/job-v1.json",
     [](StringRef Bytes) { return isOk(tune::Job::parse(Bytes)); }},
    {"recording", "data/recording-v1/recording.json", acceptsRecording},
    {"recorded_buffers",
     "data/recording-v1/data/f12ca67abba3ac26b0079313b6988ef8",
     [](StringRef Bytes) { return isOk(tune::parseRecordedBuffers(Bytes)); }},
    {"plan", "fuzz/seeds/plan.txt", acceptsPlan},
    {"names", "fuzz/seeds/name.txt", acceptsNames}};

} // namespace

ArrayRef<Format> allFormats() { return Formats; }

} // namespace coexec::fuzz
