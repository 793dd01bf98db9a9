//===- ModelFile.cpp - Overrides a GPU's timing from a file ---------------===//

#include "coexec/Model/ModelFile.h"
#include "coexec/Support/Assert.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

constexpr int FormatVersion = 1;
constexpr unsigned MaxMebibytes = 1;

/// \p Path is a member of Gpu, or a condition and a member of that.
template <auto... Path>
constexpr ModelConstant::Accessors Member = {
    [](Gpu &G) { return static_cast<int>(std::lround((G.*....*Path))); },
    [](Gpu &G, int Value) { (G.*....*Path) = Value; }};

constexpr auto Typical = &Gpu::Memory;
constexpr auto Cached = &Gpu::CachedMemory;
constexpr auto Hbm = &Gpu::HbmMemory;
constexpr auto Latency = &MemoryTiming::Latency;
constexpr auto Spread = &MemoryTiming::Spread;
constexpr auto Bandwidth = &MemoryTiming::Bandwidth;
constexpr auto ScratchLatency = &MemoryTiming::ScratchLatency;

/// Register limits and hazards are left out, since a wrong one would make wrong
/// code. The ranges keep the simulator's divisors above zero, and its queues
/// and cycle counts within their types.
constexpr ModelConstant Constants[] = {
    {"vector_latency", Member<&Gpu::VectorLatency>, 0, 16},
    {"scalar_latency", Member<&Gpu::ScalarLatency>, 0, 16},
    {"matrix_latency", Member<&Gpu::MatrixLatency>, 0, 16},
    {"trans_latency", Member<&Gpu::TransLatency>, 0, 16},
    {"trans_cycles", Member<&Gpu::TransCycles>, 1, 64},
    {"double_cycles", Member<&Gpu::DoubleCycles>, 1, 64},
    {"vector_drain", Member<&Gpu::VectorDrain>, 0, 100},
    {"matrix_drain", Member<&Gpu::MatrixDrain>, 0, 100},
    {"scalar_drain", Member<&Gpu::ScalarDrain>, 0, 100},
    {"sgpr_result_drain", Member<&Gpu::VectorSgprDrain>, 0, 100},
    {"sgpr_source_drain", Member<&Gpu::SgprSourceDrain>, 0, 100},
    {"source_latency", Member<&Gpu::SourceLatency>, 0, 100},
    {"wait_cycles", Member<&Gpu::WaitCycles>, 1, 100},
    {"taken_branch_cycles", Member<&Gpu::TakenBranchCycles>, 1, 100},
    {"lds_latency", Member<&Gpu::LdsLatency>, 1, 1000},
    {"lds_read_rate", Member<&Gpu::LdsReadRate>, 8, 4096},
    {"lds_write_rate", Member<&Gpu::LdsWriteRate>, 8, 4096},
    {"lds_write_issue_rate", Member<&Gpu::LdsWriteIssueRate>, 8, 4096},
    {"lds_queue", Member<&Gpu::LdsQueue>, 1, 64},
    {"memory_latency", Member<Typical, Latency>, 1, 5000},
    {"memory_spread", Member<Typical, Spread>, 0, 90},
    {"memory_bandwidth", Member<Typical, Bandwidth>, 1, 4096},
    {"scratch_latency", Member<Typical, ScratchLatency>, 1, 5000},
    {"cached_memory_latency", Member<Cached, Latency>, 1, 5000},
    {"cached_memory_spread", Member<Cached, Spread>, 0, 90},
    {"cached_memory_bandwidth", Member<Cached, Bandwidth>, 1, 4096},
    {"cached_scratch_latency", Member<Cached, ScratchLatency>, 1, 5000},
    {"hbm_memory_latency", Member<Hbm, Latency>, 1, 5000},
    {"hbm_memory_spread", Member<Hbm, Spread>, 0, 90},
    {"hbm_memory_bandwidth", Member<Hbm, Bandwidth>, 1, 4096},
    {"hbm_scratch_latency", Member<Hbm, ScratchLatency>, 1, 5000},
    {"hbm_idle_latency", Member<Hbm, &MemoryTiming::IdleLatency>, 0, 5000},
    {"memory_rate", Member<&Gpu::MemoryRate>, 8, 4096},
    {"memory_queue", Member<&Gpu::MemoryQueue>, 1, 64},
    {"memory_in_flight", Member<&Gpu::MemoryInFlight>, 1024, 1 << 20},
    {"address_latency", Member<&Gpu::AddressLatency>, 0, 1000},
    {"scalar_load_latency", Member<&Gpu::ScalarLoadLatency>, 1, 1000},
    {"barrier_latency", Member<&Gpu::BarrierLatency>, 0, 1000},
    {"barrier_skew", Member<&Gpu::BarrierSkew>, 0, 1000},
    {"gain_margin", Member<&Gpu::GainMargin>, 0, 1000},
};

const ModelConstant *findConstant(StringRef Name) {
  const auto *Found = find_if(
      Constants, [&](const ModelConstant &C) { return C.Name == Name; });
  return Found == std::end(Constants) ? nullptr : Found;
}

Error applySection(Gpu &G, const json::Value &Section) {
  if (!Section.getAsObject())
    return createStringError("'" + G.Name + "' must be an object");
  for (const auto &[Key, Value] : *Section.getAsObject()) {
    const StringRef Name = Key;
    const ModelConstant *Known = findConstant(Name);
    if (!Known)
      return createStringError(formatv(
          "{0}.{1} is not one of {2}", G.Name, Name,
          map_range(Constants, [](const ModelConstant &C) { return C.Name; })));
    const std::optional<int64_t> Number = Value.getAsInteger();
    if (!Number || *Number < Known->Least || *Number > Known->Most)
      return createStringError(
          formatv("{0}.{1} must be a whole number from {2} to {3}", G.Name,
                  Name, Known->Least, Known->Most));
    Known->set(G, static_cast<int>(*Number));
  }
  return Error::success();
}

Expected<Gpu> applyFile(Gpu G, StringRef Path) {
  Expected<json::Value> Document = readJsonFile(Path, MaxMebibytes);
  if (!Document)
    return Document.takeError();
  const json::Object *Sections = Document->getAsObject();
  if (!Sections || Sections->getInteger("version") != FormatVersion)
    return createStringError("it must be an object with \"version\": 1");
  for (const auto &[Key, Section] : *Sections) {
    const StringRef Name = Key;
    if (Name == "version")
      continue;
    if (!findGpu(Name))
      return createStringError("there is no model of '" + Name + "'");
    // Other GPUs' sections are applied to a copy, to report their mistakes too.
    Gpu Other = *findGpu(Name);
    if (Error E = applySection(Other.Name == G.Name ? G : Other, Section))
      return std::move(E);
  }
  return G;
}

} // namespace

ArrayRef<ModelConstant> modelConstants() { return Constants; }

const ModelConstant &modelConstant(StringRef Name) {
  const ModelConstant *Known = findConstant(Name);
  COEXEC_ASSERT(Known, "there is no such constant");
  return *Known;
}

std::string formatModelFile(const Gpu &G) {
  json::Object Section;
  for (const ModelConstant &C : Constants)
    if (C.of(G) != C.of(*findGpu(G.Name)))
      Section[C.Name] = C.of(G);
  return formatv("{0:2}\n",
                 json::Value(json::Object{{"version", FormatVersion},
                                          {G.Name, std::move(Section)}}));
}

Expected<Gpu> applyModelFile(const Gpu &G, StringRef Path) {
  if (Path.empty())
    return G;
  Expected<Gpu> Result = applyFile(G, Path);
  if (!Result)
    return createFileError(Path, Result.takeError());
  return Result;
}

std::string describeMissingSection(const Gpu &G, StringRef Path) {
  if (Path.empty() || errorToBool(applyFile(G, Path).takeError()))
    return "";
  const auto Document = expectedToOptional(readJsonFile(Path, MaxMebibytes));
  const json::Object *Sections = Document ? Document->getAsObject() : nullptr;
  if (!Sections || any_of(*Sections, [&](const auto &Section) {
        const Gpu *Named = findGpu(Section.first);
        return Named && Named->Name == G.Name;
      }))
    return "";
  return ("'" + Path + "' has no section for " + G.Name +
          ", so the built-in model applies")
      .str();
}

} // namespace coexec
