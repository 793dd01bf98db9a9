//===- ModelFile.cpp - Overrides a GPU's timing from a file ---------------===//

#include "coexec/Model/ModelFile.h"
#include "coexec/Support/JsonFile.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr int FormatVersion = 1;
constexpr unsigned MaxMebibytes = 1;

/// A figure that a file may override. Register limits and hazards are left out,
/// since a wrong one would make wrong code. The ranges keep the simulator's
/// divisors above zero, and its queues and cycle counts within their types.
struct Constant {
  StringRef Name;
  int Gpu::*Field;
  int Least;
  int Most;
};
constexpr Constant Constants[] = {
    {"vector_latency", &Gpu::VectorLatency, 0, 16},
    {"trans_latency", &Gpu::TransLatency, 0, 16},
    {"trans_cycles", &Gpu::TransCycles, 1, 64},
    {"double_cycles", &Gpu::DoubleCycles, 1, 64},
    {"lds_latency", &Gpu::LdsLatency, 1, 1000},
    {"lds_read_rate", &Gpu::LdsReadRate, 8, 4096},
    {"lds_write_rate", &Gpu::LdsWriteRate, 8, 4096},
    {"lds_write_issue_rate", &Gpu::LdsWriteIssueRate, 8, 4096},
    {"lds_queue", &Gpu::LdsQueue, 1, 64},
    {"memory_latency", &Gpu::MemoryLatency, 1, 5000},
    {"scratch_latency", &Gpu::ScratchLatency, 1, 5000},
    {"memory_rate", &Gpu::MemoryRate, 8, 4096},
    {"memory_in_flight", &Gpu::MemoryInFlight, 1024, 1 << 20},
    {"address_latency", &Gpu::AddressLatency, 0, 1000},
    {"scalar_load_latency", &Gpu::ScalarLoadLatency, 1, 1000},
    {"barrier_latency", &Gpu::BarrierLatency, 0, 1000}};

Error applySection(Gpu &G, const json::Value &Section) {
  if (!Section.getAsObject())
    return createStringError("'" + G.Name + "' must be an object");
  for (const auto &[Key, Value] : *Section.getAsObject()) {
    const StringRef Name = Key;
    const auto *Known =
        find_if(Constants, [&](const Constant &C) { return C.Name == Name; });
    if (Known == std::end(Constants))
      return createStringError(formatv(
          "{0}.{1} is not one of {2}", G.Name, Name,
          map_range(Constants, [](const Constant &C) { return C.Name; })));
    const std::optional<int64_t> Number = Value.getAsInteger();
    if (!Number || *Number < Known->Least || *Number > Known->Most)
      return createStringError(
          formatv("{0}.{1} must be a whole number from {2} to {3}", G.Name,
                  Name, Known->Least, Known->Most));
    G.*Known->Field = static_cast<int>(*Number);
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
    if (Error E = applySection(Name == G.Name ? G : Other, Section))
      return std::move(E);
  }
  return G;
}

} // namespace

Expected<Gpu> applyModelFile(const Gpu &G, StringRef Path) {
  if (Path.empty())
    return G;
  Expected<Gpu> Result = applyFile(G, Path);
  if (!Result)
    return createFileError(Path, Result.takeError());
  return Result;
}

} // namespace coexec
