//===- Launches.cpp - The double runs kernels -----------------------------===//

#include "Double.h"
#include "later_hip.h"
#include <numeric>
#include <random>
#include <unistd.h>

using namespace coexec;
using namespace coexec::hipdouble;

namespace {

struct Launch {
  hipFunction_t Kernel;
  dim3 Items, Block;
  size_t DynamicLds;
  hipStream_t Stream;
  void **Pointers;
  void **Extra = nullptr;
  hipEvent_t Start = nullptr, Stop = nullptr;
};

dim3 itemsOf(dim3 Grid, dim3 Block) {
  return {Grid.x * Block.x, Grid.y * Block.y, Grid.z * Block.z};
}

const std::vector<KernelParameter> TwiceParameters = {{0, 8}, {8, 8}, {16, 4}};

/// Doubles each element, and returns the microseconds that it took.
double pretend(const Launch &L, const std::vector<uint8_t> &Arguments) {
  struct {
    void *In, *Out;
    unsigned Count;
  } Given = {};
  std::memcpy(&Given, Arguments.data(), Arguments.size());
  auto *In = reinterpret_cast<float *>(storageOf(Given.In));
  auto *Out = reinterpret_cast<float *>(storageOf(Given.Out));
  note("launch " + std::to_string(Given.Count) + " " + L.Kernel->Script);
  for (unsigned I = 0; I < std::min(L.Items.x, Given.Count); ++I)
    Out[I] = 2 * In[I];
  const std::string Fault = valueIn(L.Kernel->Script, "fault");
  if (Fault == "wrong")
    Out[Given.Count / 2] += 1;
  if (Fault == "rounding")
    Out[0] *= 1.00001F;
  if (Fault == "overrun")
    Out[Given.Count] = 0;
  if (Fault == "underrun")
    Out[-1] = 0;
  if (Fault == "scribble")
    In[0] += 1;
  return 50000;
}

/// Returns microseconds: two for the dispatch, and then four cycles at 2 GHz
/// for each instruction, with a workgroup on each of 304 compute units.
double interpret(const Launch &L, const std::vector<uint8_t> &Arguments) {
  note("execute " + L.Kernel->Name + " " + L.Kernel->Script);
  std::vector<execute::Region> Memory = visibleMemory();
  execute::Dispatch D;
  D.Arguments = Arguments;
  D.Buffers = Memory;
  D.Block = {L.Block.x, L.Block.y, L.Block.z};
  D.DynamicLds = L.DynamicLds;
  std::array<unsigned, 3> Grid = {L.Items.x, L.Items.y, L.Items.z};
  for (const size_t Axis : {0, 1, 2}) {
    D.Groups[Axis] = Grid[Axis] / D.Block[Axis];
    D.Remainder[Axis] = Grid[Axis] % D.Block[Axis];
    Grid[Axis] = llvm::divideCeil(Grid[Axis], D.Block[Axis]);
  }
  std::vector<unsigned> Order(size_t{Grid[0]} * Grid[1] * Grid[2]);
  std::iota(Order.begin(), Order.end(), 0);
  if (setting("order") == "random")
    std::shuffle(Order.begin(), Order.end(), immortal<std::minstd_rand>());

  double Instructions = 0;
  for (const unsigned Group : Order) {
    const execute::Outcome Result =
        runWorkgroup(*L.Kernel->Code, D,
                     {Group % Grid[0], Group / Grid[0] % Grid[1],
                      Group / Grid[0] / Grid[1]});
    if (!Result.Trap.empty()) {
      llvm::errs() << "Memory access fault in " << L.Kernel->Name << ": "
                   << Result.Trap << '\n';
      poison(hipErrorIllegalAddress);
      break;
    }
    Instructions += static_cast<double>(Result.Instructions);
  }
  return 2 + 0.002 * Instructions / std::min<double>(Order.size(), 304);
}

void run(const Launch &L, const std::vector<uint8_t> &Arguments) {
  const double Own = (L.Kernel->Code ? interpret : pretend)(L, Arguments);
  const std::string Fault = valueIn(L.Kernel->Script, "fault");
  if (Fault == "crash")
    std::abort();
  while (Fault == "hang")
    pause();
  if (Fault == "sticky")
    poison(hipErrorIllegalAddress);
  Clock &C = deviceClock();
  C.Heat += number(setting("drift"));
  C.Microseconds += number(setting("microseconds"), Own) *
                    number(setting("slowdown"), 1) * C.Heat * (1 + C.noise()) /
                    number(valueIn(L.Kernel->Script, "speed"), 1);
}

hipError_t submit(const Launch &L) {
  if (!L.Kernel)
    return hipErrorInvalidDeviceFunction;
  const execute::Program *Code = L.Kernel->Code.get();
  const size_t Threads = size_t{L.Block.x} * L.Block.y * L.Block.z;
  if (Threads == 0 || Threads > 1024 || !L.Items.x || !L.Items.y || !L.Items.z)
    return hipErrorInvalidConfiguration;
  if (Code && Threads > Code->Metadata.MaxWorkgroupSize)
    return hipErrorLaunchFailure;
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (L.Extra && (L.Pointers || L.Extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
                  L.Extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
                  L.Extra[4] != HIP_LAUNCH_PARAM_END))
    return hipErrorInvalidValue;
  // NOLINTEND(performance-no-int-to-ptr)
  if (L.Extra && Code && Code->Metadata.Parameters.empty() &&
      *static_cast<size_t *>(L.Extra[3]) != 0)
    return hipErrorLaunchOutOfResources;

  std::vector<uint8_t> Arguments;
  for (const auto [Index, P] :
       llvm::enumerate(Code ? Code->Metadata.Parameters : TwiceParameters)) {
    Arguments.resize(P.Offset + P.Bytes);
    std::memcpy(&Arguments[P.Offset],
                L.Extra ? static_cast<char *>(L.Extra[1]) + P.Offset
                        : L.Pointers[Index],
                P.Bytes);
  }
  std::ignore = recordEvent(L.Start, L.Stream);
  std::ignore = enqueue(L.Stream, [=] {
    run(L, Arguments);
    return true;
  });
  return recordEvent(L.Stop, L.Stream);
}

struct Configuration {
  dim3 Grid, Block;
  size_t DynamicLds;
  hipStream_t Stream;
};
thread_local std::vector<Configuration> Pushed;

} // namespace

hipError_t hipExtModuleLaunchKernel(hipFunction_t Kernel, uint32_t ItemsX,
                                    uint32_t ItemsY, uint32_t ItemsZ,
                                    uint32_t X, uint32_t Y, uint32_t Z,
                                    size_t Lds, hipStream_t Stream,
                                    void **Pointers, void **Extra,
                                    hipEvent_t Start, hipEvent_t Stop,
                                    uint32_t) {
  return call([&] {
    return submit({Kernel, dim3(ItemsX, ItemsY, ItemsZ), dim3(X, Y, Z), Lds,
                   Stream, Pointers, Extra, Start, Stop});
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t Kernel, unsigned GridX,
                                 unsigned GridY, unsigned GridZ, unsigned X,
                                 unsigned Y, unsigned Z, unsigned Lds,
                                 hipStream_t Stream, void **Pointers,
                                 void **Extra) {
  return hipExtModuleLaunchKernel(Kernel, GridX * X, GridY * Y, GridZ * Z, X, Y,
                                  Z, Lds, Stream, Pointers, Extra);
}

hipError_t hipExtLaunchKernel(const void *Host, dim3 Grid, dim3 Block,
                              void **Pointers, size_t Lds, hipStream_t Stream,
                              hipEvent_t Start, hipEvent_t Stop, int) {
  return call([&] {
    return submit({functionOf(Host), itemsOf(Grid, Block), Block, Lds, Stream,
                   Pointers, nullptr, Start, Stop});
  });
}

hipError_t hipLaunchKernel(const void *Host, dim3 Grid, dim3 Block,
                           void **Pointers, size_t Lds, hipStream_t Stream) {
  return hipExtLaunchKernel(Host, Grid, Block, Pointers, Lds, Stream, nullptr,
                            nullptr, 0);
}

extern "C" hipError_t hipLaunchKernel_spt(const void *Host, dim3 Grid,
                                          dim3 Block, void **Pointers,
                                          size_t Lds, hipStream_t Stream) {
  return hipLaunchKernel(Host, Grid, Block, Pointers, Lds, perThread(Stream));
}

/// Workgroups run one after another, so they must not wait for each other.
hipError_t hipLaunchCooperativeKernel(const void *Host, dim3 Grid, dim3 Block,
                                      void **Pointers, unsigned Lds,
                                      hipStream_t Stream) {
  return hipLaunchKernel(Host, Grid, Block, Pointers, Lds, Stream);
}

extern "C" hipError_t
hipModuleLaunchCooperativeKernel(hipFunction_t Kernel, unsigned GridX,
                                 unsigned GridY, unsigned GridZ, unsigned X,
                                 unsigned Y, unsigned Z, unsigned Lds,
                                 hipStream_t Stream, void **Pointers) {
  return hipModuleLaunchKernel(Kernel, GridX, GridY, GridZ, X, Y, Z, Lds,
                               Stream, Pointers, nullptr);
}

extern "C" hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *Config,
                                         const void *Host, void **Pointers) {
  return hipLaunchKernel(Host, Config->gridDim, Config->blockDim, Pointers,
                         Config->dynamicSmemBytes, Config->stream);
}

extern "C" hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *Config,
                                           hipFunction_t Kernel,
                                           void **Pointers, void **Extra) {
  return hipModuleLaunchKernel(
      Kernel, Config->gridDimX, Config->gridDimY, Config->gridDimZ,
      Config->blockDimX, Config->blockDimY, Config->blockDimZ,
      Config->sharedMemBytes, Config->hStream, Pointers, Extra);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
hipError_t __hipPushCallConfiguration(dim3 Grid, dim3 Block, size_t Lds,
                                      hipStream_t Stream) {
  Pushed.push_back({Grid, Block, Lds, Stream});
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *Lds,
                                     hipStream_t *Stream) {
  const Configuration Last = Pushed.back();
  Pushed.pop_back();
  *Grid = Last.Grid;
  *Block = Last.Block;
  *Lds = Last.DynamicLds;
  *Stream = Last.Stream;
  return hipSuccess;
}
// NOLINTEND(bugprone-reserved-identifier)
