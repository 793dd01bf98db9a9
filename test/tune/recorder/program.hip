// Does what its first argument names. What it prints depends on all that its
// kernels did.

#include "../double/later_hip.h"
#include "kernels.hip"
#include <csignal>
#include <cstdio>
#include <cstring>
#include <hip/hip_ext.h>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" hipError_t hipLaunchKernel_spt(const void *, dim3, dim3, void **,
                                          size_t, hipStream_t);
extern "C" hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *,
                                         const void *, void **);
extern "C" hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *,
                                           hipFunction_t, void **, void **);
extern "C" hipError_t hipGetFuncBySymbol(hipFunction_t *, const void *);

#define CHECK(Call)                                                            \
  if (const hipError_t Failure = Call)                                         \
  std::exit(std::printf("line %d: %s\n", __LINE__, hipGetErrorName(Failure)))

namespace {

constexpr size_t Bytes = 1024, Mebibyte = 1 << 20;
const void *const Update = reinterpret_cast<const void *>(update);

int *filled(int Byte, size_t Size = Bytes) {
  int *Data = nullptr;
  CHECK(hipMalloc(&Data, Size));
  CHECK(hipMemset(Data, Byte, Size));
  return Data;
}

template <typename T> T *uploaded(std::vector<T> Items) {
  T *Data = reinterpret_cast<T *>(filled(0));
  CHECK(hipMemcpy(Data, Items.data(), Items.size() * sizeof(T),
                  hipMemcpyHostToDevice));
  return Data;
}

void show(const int *Data) {
  int First = 0;
  CHECK(hipDeviceSynchronize());
  CHECK(hipMemcpy(&First, Data, sizeof First, hipMemcpyDeviceToHost));
  std::printf("%d %s\n", First, hipGetErrorName(hipGetLastError()));
  std::fflush(stdout);
}

hipStream_t newStream() {
  hipStream_t Stream = nullptr;
  CHECK(hipStreamCreateWithFlags(&Stream, hipStreamNonBlocking));
  return Stream;
}

/// Each buffer holds a byte of its own, by which the test knows it.
void pointers() {
  int *Managed = nullptr, *Pinned = nullptr, *Registered = nullptr;
  CHECK(hipMallocManaged(&Managed, Bytes));
  CHECK(hipHostMalloc(&Pinned, Bytes));
  static char Host[Bytes + 1];
  CHECK(hipHostRegister(Host + 1, Bytes, 0));
  CHECK(hipHostGetDevicePointer(reinterpret_cast<void **>(&Registered),
                                Host + 1, 0));
  std::memset(Managed, 'm', Bytes);
  std::memset(Pinned, 'p', Bytes);
  std::memset(Host + 1, 'r', Bytes);
  filled('u'); // Nothing points to it.
  int *Freed = filled('f'), *Nested = filled('n'), *Aliased = filled('a'),
      *Ended = filled('e');
  int **Inner =
      uploaded<int *>({Managed, Nested + 16, Pinned, Registered, Freed});
  int ***Outer = uploaded<int **>({Inner});
  CHECK(hipFree(Freed));
  const int Five = 5;
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(Scale), &Five, sizeof Five));
  CHECK(hipDeviceSynchronize());
  hipStream_t Stream = newStream();
  fill<<<1, Bytes / 4, 0, Stream>>>(Aliased, 0x41414141);
  gather<<<dim3(2, 3), 64, 128, Stream>>>({1, Outer, Ended + Bytes / 4},
                                          Aliased + 64, Aliased);
  show(Aliased);
}

void shapes() {
  int *Data[] = {filled(1), filled(2)};
  for (int Grid = 1; Grid <= 3; ++Grid)
    update<<<Grid, 64>>>(Data[0], 0);
  for (int I = 0; I < 40; ++I)
    update<<<2, 128, 256>>>(Data[I % 2], 9);
  update<<<1, 2048>>>(Data[0], 0); // HIP refuses it.
  delegate<<<1, 64>>>(Data[0]);
  show(Data[0]);
}

void seeds() {
  int *Data = filled(1);
  for (int Seed = 0; Seed < 100; ++Seed)
    update<<<1, 1>>>(Data, Seed);
  show(Data);
}

/// The grid tells the calls apart.
void calls() {
  int *Data = filled(1), Amount = 2;
  void *Pointers[] = {&Data, &Amount};
  struct {
    int *Data;
    int Amount;
  } Packed = {Data, Amount};
  size_t Size = sizeof Packed;
  void *Extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &Packed,
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &Size, HIP_LAUNCH_PARAM_END};
  hipFunction_t Function = nullptr;
  CHECK(hipGetFuncBySymbol(&Function, Update));
  CHECK(hipDeviceSynchronize());
  CHECK(hipLaunchKernel_spt(Update, 1, 64, Pointers, 0, nullptr));
  CHECK(hipDeviceSynchronize());
  CHECK(hipExtLaunchKernel(Update, 2, 64, Pointers, 0, nullptr, nullptr,
                           nullptr, 0));
  CHECK(hipLaunchCooperativeKernel(Update, 3, 64, Pointers, 0, nullptr));
  CHECK(hipModuleLaunchKernel(Function, 4, 1, 1, 64, 1, 1, 0, nullptr, nullptr,
                              Extra));
  CHECK(hipExtModuleLaunchKernel(Function, 5 * 64 - 1, 1, 1, 64, 1, 1, 0,
                                 nullptr, Pointers, nullptr));
  hipLaunchAttribute Cooperative = {}, Clusters = {};
  const int Yes[] = {2, 0, 1}, Pairs[] = {4, 0, 2, 1, 1};
  std::memcpy(&Cooperative, Yes, sizeof Yes);
  std::memcpy(&Clusters, Pairs, sizeof Pairs);
  const hipLaunchConfig_t Config = {6, 64, 0, nullptr, &Cooperative, 1};
  CHECK(hipLaunchKernelExC(&Config, Update, Pointers));
  HIP_LAUNCH_CONFIG Driver = {7, 1, 1, 64, 1, 1, 0, nullptr, nullptr, 0};
  CHECK(hipDrvLaunchKernelEx(&Driver, Function, Pointers, nullptr));
  Driver = {8, 1, 1, 64, 1, 1, 0, nullptr, &Clusters, 1};
  CHECK(hipDrvLaunchKernelEx(&Driver, Function, Pointers, nullptr));
  show(Data);
}

void graph() {
  int *Data = filled(1), *Other = filled(2);
  CHECK(hipDeviceSynchronize());
  hipStream_t Stream = newStream(), Beside = newStream();
  hipGraph_t Graph = nullptr;
  hipGraphExec_t Executable = nullptr;
  CHECK(hipStreamBeginCapture(Stream, hipStreamCaptureModeGlobal));
  update<<<1, 64, 0, Stream>>>(Data, 1);
  update<<<2, 64, 0, Stream>>>(Data, 1);
  update<<<3, 64, 0, Beside>>>(Other, 1);
  CHECK(hipStreamEndCapture(Stream, &Graph));
  CHECK(hipGraphInstantiate(&Executable, Graph, nullptr, nullptr, 0));
  for (int I = 0; I < 3; ++I)
    CHECK(hipGraphLaunch(Executable, Stream));
  // A capture also ends with its stream.
  CHECK(hipStreamBeginCapture(Beside, hipStreamCaptureModeGlobal));
  CHECK(hipStreamDestroy(Beside));
  update<<<2, 64, 0, Stream>>>(Data, 1);
  show(Data);
}

/// One stream cannot go on until the host has made both launches.
void blocked() {
  int *Data = filled(1), *Other = filled(2), *Flag = nullptr;
  CHECK(hipHostMalloc(&Flag, sizeof *Flag));
  CHECK(hipDeviceSynchronize());
  hipStream_t Waiting = newStream();
  CHECK(hipStreamWaitValue32(Waiting, Flag, 1, hipStreamWaitValueGte));
  update<<<1, 64, 0, newStream()>>>(Other, 1);
  update<<<2, 64, 0, Waiting>>>(Data, 1);
  *Flag = 1;
  show(Data);
}

/// As PyTorch's expandable segments do, it maps pieces into one range.
void segments() {
  constexpr size_t Piece = 3 * Mebibyte;
  char *Range = nullptr;
  CHECK(hipMemAddressReserve(reinterpret_cast<void **>(&Range), 8 * Piece, 0,
                             nullptr, 0));
  const hipMemAllocationProp Properties = {};
  const hipMemAccessDesc Access = {{hipMemLocationTypeDevice, 0},
                                   hipMemAccessFlagsProtReadWrite};
  for (const int Index : {0, 1, 2, 3, 5}) {
    hipMemGenericAllocationHandle_t Handle = {};
    CHECK(hipMemCreate(&Handle, Piece, &Properties, 0));
    CHECK(hipMemMap(Range + Index * Piece, Piece, 0, Handle, 0));
    if (Index == 3)
      continue; // A copy from it would fault.
    CHECK(hipMemSetAccess(Range + Index * Piece, Piece, &Access, 1));
    CHECK(hipMemset(Range + Index * Piece, 'a' + Index, Piece));
  }
  int *Across = reinterpret_cast<int *>(Range + 2 * Piece) - 32;
  update<<<1, 64>>>(Across, 1);
  show(Across);
}

/// No two pieces of it are equal.
void large(size_t Mebibytes) {
  int *Weights = filled(0, Mebibytes * Mebibyte), *Small = filled(1);
  for (size_t I = 0; I < Mebibytes; ++I)
    CHECK(hipMemcpy(Weights + (I + 1) * Mebibyte / 4 - 2, &I, sizeof I,
                    hipMemcpyHostToDevice));
  update<<<1, 64>>>(Weights, 1);
  update<<<2, 64>>>(Weights, 1);
  update<<<3, 64>>>(Small, 1);
  gather<<<1, 64>>>(
      {1, uploaded<int **>({uploaded<int *>({Weights, Small})}), Small + 1},
      Small, Small);
  show(Small);
}

void threads(int Device) {
  std::vector<std::thread> All;
  for (int Grid = 1; Grid <= 3; ++Grid)
    All.emplace_back([=] {
      CHECK(hipSetDevice(Device));
      for (int I = 0; I < 10; ++I) {
        int *Data = filled(Grid);
        update<<<Grid, 64>>>(Data, 1);
        CHECK(hipFree(Data));
      }
    });
  for (std::thread &Each : All)
    Each.join();
}

/// The victim is this process, or 0 for its group.
void killed(pid_t Victim) {
  int *Data = filled(1);
  for (int I = 0; I < 3; ++I)
    update<<<1, 64>>>(Data, 1);
  show(Data);
  kill(Victim, SIGKILL);
  pause();
}

} // namespace

int main(int Count, char **Arguments) {
  const std::string_view Name = Arguments[1];
  const int Number = Count > 2 ? std::atoi(Arguments[2]) : 0;
  // This error is still there when a scenario asks, unless a later one has
  // come.
  std::ignore = hipSetDevice(99);
  for (const auto &[Its, Run] : {std::pair{"pointers", &pointers},
                                 {"shapes", shapes},
                                 {"seeds", seeds},
                                 {"calls", calls},
                                 {"graph", graph},
                                 {"blocked", blocked},
                                 {"segments", segments}})
    if (Name == Its)
      Run();
  if (Name == "large")
    large(Number);
  if (Name == "threads")
    threads(Number);
  if (Name == "killed")
    killed(Number ? 0 : getpid());
}
