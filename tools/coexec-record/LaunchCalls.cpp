//===- LaunchCalls.cpp - Each way of launching a kernel -------------------===//

#include "Recorder.h"
#include <set>

namespace coexec::record {
namespace {

Geometry ofItems(Dim3 Items, Dim3 Block, uint64_t Lds) {
  return {{Items.X, Items.Y, Items.Z}, {Block.X, Block.Y, Block.Z}, Lds};
}

Geometry ofGrid(Dim3 Grid, Dim3 Block, uint64_t Lds,
                bool IsCooperative = false) {
  Geometry Size = ofItems(Grid, Block, Lds);
  for (const size_t Axis : {0, 1, 2})
    Size.Items[Axis] *= Size.Block[Axis];
  Size.IsCooperative = IsCooperative;
  return Size;
}

/// In the functions whose names end in _spt, the default stream is the
/// thread's.
void *perThread(void *Stream) {
  return reinterpret_cast<uintptr_t>(Stream) <= LegacyStream
             ? std::bit_cast<void *>(PerThreadStream)
             : Stream;
}

template <typename Size>
Launch configured(const LaunchConfig<Size> *Config, const void *Function,
                  void **Pointers, void **Extra) {
  if (!Config)
    return {Function, {}, nullptr, Pointers};
  Launch L = {Function, ofGrid(Config->Grid, Config->Block, Config->DynamicLds),
              Config->Stream, Pointers, Extra};
  for (unsigned I = 0; Config->Attributes && I < Config->AttributeCount; ++I) {
    const auto &[Which, Value] = Config->Attributes[I];
    if (Which == LaunchAttribute::Cooperative)
      L.Size.IsCooperative = Value[0] != 0;
    if (Which == LaunchAttribute::ClusterSize)
      L.HasClusters = Value[0] > 1 || Value[1] > 1 || Value[2] > 1;
  }
  return L;
}

/// The stream on which each open capture began. Needs the lock. A default
/// stream stands for the thread's own, as the legacy one cannot be captured.
std::multiset<void *> &origins() { return immortal<std::multiset<void *>>(); }

void forgetCapture(void *Stream) {
  const auto Held = lockState();
  if (origins().extract(perThread(Stream)))
    --OpenCaptures;
}

/// It is counted before it begins, so that we never wait for the GPU in it.
Status beginCapture(void *Stream, const std::function<Status()> &Real) {
  {
    const auto Held = lockState();
    origins().insert(perThread(Stream));
    ++OpenCaptures;
  }
  const Status Result = Real();
  if (Result != Success)
    forgetCapture(Stream);
  return Result;
}

/// A capture that was spoiled, or has a stream left open, ends with an error.
Status endCapture(void *Stream, Status Result) {
  if (Result == Success || Result == CaptureInvalidated ||
      Result == CaptureUnjoined)
    forgetCapture(Stream);
  return Result;
}

} // namespace

constinit std::atomic<int> OpenCaptures;

bool isCaptured(void *Stream) {
  // The default stream cannot be captured, and asking about it could fail.
  int State = 0;
  return OpenCaptures > 0 &&
         reinterpret_cast<uintptr_t>(Stream) > LegacyStream &&
         (REAL(hipStreamIsCapturing)(Stream, &State) != Success || State != 0);
}

} // namespace coexec::record

using namespace coexec::record;

// NOLINTBEGIN(readability-identifier-naming): the names are not ours.

/// Stands in for a function that makes the Launch in the last arguments.
#define LAUNCH(Name, Parameters, Arguments, ...)                               \
  STAND_IN Status Name Parameters {                                            \
    const auto Real = REAL(Name);                                              \
    return observe(__VA_ARGS__, [&] { return Real Arguments; });               \
  }

LAUNCH(hipLaunchKernel,
       (const void *Host, Dim3 Grid, Dim3 Block, void **Pointers, size_t Lds,
        void *Stream),
       (Host, Grid, Block, Pointers, Lds, Stream),
       {Host, ofGrid(Grid, Block, Lds), Stream, Pointers})
LAUNCH(hipLaunchKernel_spt,
       (const void *Host, Dim3 Grid, Dim3 Block, void **Pointers, size_t Lds,
        void *Stream),
       (Host, Grid, Block, Pointers, Lds, Stream),
       {Host, ofGrid(Grid, Block, Lds), perThread(Stream), Pointers})
LAUNCH(hipExtLaunchKernel,
       (const void *Host, Dim3 Grid, Dim3 Block, void **Pointers, size_t Lds,
        void *Stream, void *Start, void *Stop, int Flags),
       (Host, Grid, Block, Pointers, Lds, Stream, Start, Stop, Flags),
       {Host, ofGrid(Grid, Block, Lds), Stream, Pointers})
LAUNCH(hipLaunchCooperativeKernel,
       (const void *Host, Dim3 Grid, Dim3 Block, void **Pointers, unsigned Lds,
        void *Stream),
       (Host, Grid, Block, Pointers, Lds, Stream),
       {Host, ofGrid(Grid, Block, Lds, /*IsCooperative=*/true), Stream,
        Pointers})
LAUNCH(hipLaunchCooperativeKernel_spt,
       (const void *Host, Dim3 Grid, Dim3 Block, void **Pointers, unsigned Lds,
        void *Stream),
       (Host, Grid, Block, Pointers, Lds, Stream),
       {Host, ofGrid(Grid, Block, Lds, /*IsCooperative=*/true),
        perThread(Stream), Pointers})
LAUNCH(hipLaunchKernelExC,
       (const LaunchConfig<size_t> *Config, const void *Host, void **Pointers),
       (Config, Host, Pointers), configured(Config, Host, Pointers, nullptr))
LAUNCH(hipDrvLaunchKernelEx,
       (const LaunchConfig<unsigned> *Config, void *Function, void **Pointers,
        void **Extra),
       (Config, Function, Pointers, Extra),
       configured(Config, Function, Pointers, Extra))

#define SIZES                                                                  \
  unsigned X, unsigned Y, unsigned Z, unsigned BlockX, unsigned BlockY,        \
      unsigned BlockZ
#define GIVEN_SIZES X, Y, Z, BlockX, BlockY, BlockZ

LAUNCH(hipModuleLaunchKernel,
       (void *Function, SIZES, unsigned Lds, void *Stream, void **Pointers,
        void **Extra),
       (Function, GIVEN_SIZES, Lds, Stream, Pointers, Extra),
       {Function, ofGrid({X, Y, Z}, {BlockX, BlockY, BlockZ}, Lds), Stream,
        Pointers, Extra})
LAUNCH(hipModuleLaunchCooperativeKernel,
       (void *Function, SIZES, unsigned Lds, void *Stream, void **Pointers),
       (Function, GIVEN_SIZES, Lds, Stream, Pointers),
       {Function,
        ofGrid({X, Y, Z}, {BlockX, BlockY, BlockZ}, Lds,
               /*IsCooperative=*/true),
        Stream, Pointers})

// These two count work-items. Before ROCm 6.1 they had only their C++ names.
#define EXT_LAUNCH(Name)                                                       \
  LAUNCH(Name,                                                                 \
         (void *Function, SIZES, size_t Lds, void *Stream, void **Pointers,    \
          void **Extra, void *Start, void *Stop, unsigned Flags),              \
         (Function, GIVEN_SIZES, Lds, Stream, Pointers, Extra, Start, Stop,    \
          Flags),                                                              \
         {Function, ofItems({X, Y, Z}, {BlockX, BlockY, BlockZ}, Lds), Stream, \
          Pointers, Extra})
#define HCC_LAUNCH(Name)                                                       \
  LAUNCH(Name,                                                                 \
         (void *Function, SIZES, size_t Lds, void *Stream, void **Pointers,    \
          void **Extra, void *Start, void *Stop),                              \
         (Function, GIVEN_SIZES, Lds, Stream, Pointers, Extra, Start, Stop),   \
         {Function, ofItems({X, Y, Z}, {BlockX, BlockY, BlockZ}, Lds), Stream, \
          Pointers, Extra})

EXT_LAUNCH(hipExtModuleLaunchKernel)
HCC_LAUNCH(hipHccModuleLaunchKernel)
// NOLINTBEGIN(bugprone-reserved-identifier)
EXT_LAUNCH(
    _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j)
HCC_LAUNCH(
    _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_)
// NOLINTEND(bugprone-reserved-identifier)

// These are only counted, so that the summary can name them.
AFTER(hipGraphLaunch, (void *Graph, void *Stream), (Graph, Stream),
      count(GraphLaunches))
AFTER(hipGraphLaunch_spt, (void *Graph, void *Stream), (Graph, Stream),
      count(GraphLaunches))
AFTER(hipLaunchByPtr, (const void *Host), (Host), count(LaunchesByPointer))
AFTER(hipLaunchCooperativeKernelMultiDevice,
      (void *List, int Count, unsigned Flags), (List, Count, Flags),
      count(MultiDeviceLaunches))
AFTER(hipExtLaunchMultiKernelMultiDevice,
      (void *List, int Count, unsigned Flags), (List, Count, Flags),
      count(MultiDeviceLaunches))
AFTER(hipModuleLaunchCooperativeKernelMultiDevice,
      (void *List, unsigned Count, unsigned Flags), (List, Count, Flags),
      count(MultiDeviceLaunches))

STAND_IN Status hipStreamBeginCapture(void *Stream, int Mode) {
  const auto Real = REAL(hipStreamBeginCapture);
  return beginCapture(Stream, [&] { return Real(Stream, Mode); });
}

STAND_IN Status hipStreamBeginCapture_spt(void *Stream, int Mode) {
  const auto Real = REAL(hipStreamBeginCapture_spt);
  return beginCapture(Stream, [&] { return Real(Stream, Mode); });
}

STAND_IN Status hipStreamBeginCaptureToGraph(void *Stream, void *Graph,
                                             const void *Nodes,
                                             const void *Edges, size_t Count,
                                             int Mode) {
  const auto Real = REAL(hipStreamBeginCaptureToGraph);
  return beginCapture(
      Stream, [&] { return Real(Stream, Graph, Nodes, Edges, Count, Mode); });
}

STAND_IN Status hipStreamEndCapture(void *Stream, void **Graph) {
  return endCapture(Stream, REAL(hipStreamEndCapture)(Stream, Graph));
}

STAND_IN Status hipStreamEndCapture_spt(void *Stream, void **Graph) {
  return endCapture(Stream, REAL(hipStreamEndCapture_spt)(Stream, Graph));
}

// A capture also ends with its stream.
BEFORE(hipStreamDestroy, (void *Stream), (Stream), forgetCapture(Stream))

// NOLINTEND(readability-identifier-naming)
