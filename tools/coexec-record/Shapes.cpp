//===- Shapes.cpp - Counts a launch, and asks whether to record it --------===//

#include "Recorder.h"
#include "coexec/Tune/Worker/HipAbi.h"
#include <algorithm>

namespace coexec::record {
namespace {

/// These bound what a kernel costs if its arguments never repeat, as with a
/// seed. Further scalars count as the first of their grid.
constexpr size_t MaxGeometries = 1024, MaxScalarsOfGeometry = 16;

/// The program is not held up a third time.
constexpr unsigned MaxStalls = 2;

bool isPossible(const Geometry &Size) {
  const auto IsExtent = [](uint64_t N) { return N != 0 && N <= UINT32_MAX; };
  return std::ranges::all_of(Size.Items, IsExtent) &&
         std::ranges::all_of(Size.Block, IsExtent) &&
         Size.DynamicLds <= UINT32_MAX;
}

/// The kernarg segment, or none if HIP is going to refuse the arguments.
std::optional<std::string> gatherArguments(const Launch &L,
                                           const KernelPlan &Plan) {
  const auto Holds = [&](size_t Index, uintptr_t Tag) {
    return reinterpret_cast<uintptr_t>(L.Extra[Index]) == Tag;
  };
  size_t End = 0;
  for (const Parameter &P : Plan.Parameters)
    End = std::max(End, P.Offset + P.Bytes);
  std::string Bytes(End, '\0');
  if (L.Extra) {
    if (!Holds(0, tune::hip::BufferPointer) || !L.Extra[1] ||
        !Holds(2, tune::hip::BufferSize) || !L.Extra[3])
      return std::nullopt;
    End = std::min(End, *static_cast<size_t *>(L.Extra[3]));
  }
  for (size_t I = 0; I < Plan.Parameters.size(); ++I) {
    const Parameter &P = Plan.Parameters[I];
    if (!L.Extra && !(L.Pointers && L.Pointers[I]))
      return std::nullopt;
    if (P.Offset < End)
      std::memcpy(&Bytes[P.Offset],
                  L.Extra ? static_cast<char *>(L.Extra[1]) + P.Offset
                          : L.Pointers[I],
                  std::min(P.Bytes, End - P.Offset));
  }
  return Bytes;
}

/// Of a pointer, only whether it is null counts. Needs the lock.
uint64_t hashScalars(std::string Bytes, const KernelPlan &Plan) {
  constexpr uint64_t AnyPointer = 1;
  for (const Parameter &P : Plan.Parameters)
    for (uint64_t At = P.Offset, Word = 0;
         At + sizeof Word <= P.Offset + P.Bytes;) {
      std::memcpy(&Word, &Bytes[At], sizeof Word);
      const bool IsPointer = Word != 0 && (P.IsPointer || isAllocated(Word));
      if (IsPointer)
        std::memcpy(&Bytes[At], &AnyPointer, sizeof Word);
      At += IsPointer ? sizeof Word : sizeof Word - At % sizeof Word;
    }
  return std::hash<std::string>()(Bytes);
}

/// Makes \p Asked name the shape that it counts as. Needs the lock.
std::shared_ptr<Shape> findShape(KernelOnDevice &K, ShapeRequest &Asked) {
  if (K.Shapes.size() >= MaxGeometries && !K.Shapes.contains(Asked.Size)) {
    Asked.Size.Items = {};
    Asked.Scalars = 0;
  }
  auto &Variants = K.Shapes[Asked.Size];
  for (const auto &[Scalars, Known] : Variants)
    if (Scalars == Asked.Scalars)
      return Known;
  if (Variants.size() < MaxScalarsOfGeometry)
    return Variants.emplace_back(Asked.Scalars, std::make_shared<Shape>())
        .second;
  Asked.Scalars = Variants.front().first;
  return Variants.front().second;
}

const char *findObstacle(const Launch &L) {
  if (isCaptured(L.Stream))
    return "it was captured into a graph, and never launched by itself";
  if (OpenCaptures > 0)
    return "another stream was being captured into a graph";
  if (L.HasClusters)
    return "it was launched with clusters";
  if (Stalls >= MaxStalls)
    return "the recorder had twice waited in vain for the GPU";
  return "";
}

Status observeShape(const Launch &L, const std::shared_ptr<KernelOnDevice> &K,
                    int Device, const std::function<Status()> &Real) {
  std::optional<std::string> Arguments = gatherArguments(L, K->Plan);
  if (!Arguments || !isPossible(L.Size))
    return count(UnknownLaunches, Real());
  const char *Obstacle = findObstacle(L);

  auto Held = lockState();
  ShapeRequest Asked = {K->Plan.Number, L.Size,
                        hashScalars(*Arguments, K->Plan), std::move(*Arguments),
                        ""};
  const std::shared_ptr<Shape> S = findShape(*K, Asked);
  // A shape that becomes common may take the place of a rare one.
  const bool IsDue = !*Obstacle && S->Plan.WantsMemory != ShapePlan::Never &&
                     std::has_single_bit(++S->Chances);
  ShapePlan Plan = S->Plan;
  const bool Asks = IsDue || !S->IsKnown;
  Held.unlock();
  if (!Asks)
    return count(Plan.Counter, Real());

  Asked.Obstacle = Obstacle;
  const std::unique_ptr<Connection> Recorder = ask(Request::Shape);
  if (!Recorder->send(Asked) || !Recorder->receive(Plan))
    Plan = {};
  Held.lock();
  S->Plan = Plan;
  S->IsKnown = true;
  Held.unlock();
  if (Plan.WantsMemory != ShapePlan::Now)
    return count(Plan.Counter, Real());

  serveMemory(*Recorder, K, Device, L.Stream);
  const Status Result = count(Plan.Counter, Real());
  bool IsOnDisk = false;
  Recorder->send(Result == Success);
  Recorder->receive(IsOnDisk);
  return Result;
}

Status observeKernel(const Launch &L, const std::function<Status()> &Real) {
  int Device = 0;
  if (!session().Counters || REAL(hipGetDevice)(&Device) != Success)
    return Real();
  const std::shared_ptr<KernelOnDevice> K = findKernel(L.Function, Device);
  if (!K || !K->Plan.IsRecorded)
    return count(K ? K->Plan.Number : UnknownLaunches, Real());
  return observeShape(L, K, Device, Real);
}

} // namespace

Status observe(const Launch &L, const std::function<Status()> &Real) {
  // One launch may come to us twice, by way of another library that stands in.
  thread_local bool IsInside = false;
  if (IsInside)
    return Real();
  IsInside = true;
  const Status Result = observeKernel(L, Real);
  IsInside = false;
  return Result;
}

} // namespace coexec::record
