//===- HipDouble.cpp - A stand-in for libamdhip64 and roctx ---------------===//
//
// It is built on HIP's own headers, so that our declarations are checked
// against them. It runs only twice.hip's kernel, on a made-up clock.
//
// $HIP_DOUBLE has settings such as "devices=gfx950,gfx950 noise=0.01". Each
// code object may have its own after "script:", such as "speed=2 fault=hang".
//
//===----------------------------------------------------------------------===//

#include "coexec/Tune/Worker/HipAbi.h"
#include <hip/hip_runtime_api.h>
// It needs the header above.
#include <hip/hip_ext.h>

#include <cstdlib>
#include <cstring>
#include <elf.h>
#include <fstream>
#include <random>
#include <sstream>
#include <unistd.h>

namespace ours = coexec::tune::hip;

namespace {

template <typename A, typename B> constexpr bool same(A Ours, B Theirs) {
  return static_cast<long>(Ours) == static_cast<long>(Theirs);
}
static_assert(same(ours::NoDevice, hipErrorNoDevice) &&
              same(ours::EccNotCorrectable, hipErrorECCNotCorrectable) &&
              same(ours::IllegalAddress, hipErrorIllegalAddress) &&
              same(ours::LaunchTimeOut, hipErrorLaunchTimeOut) &&
              same(ours::Assert, hipErrorAssert) &&
              same(ours::LaunchFailure, hipErrorLaunchFailure));
static_assert(same(ours::L2CacheSize, hipDeviceAttributeL2CacheSize) &&
              same(ours::MultiprocessorCount,
                   hipDeviceAttributeMultiprocessorCount) &&
              same(ours::MaxSharedMemoryPerBlock,
                   hipDeviceAttributeMaxSharedMemoryPerBlock));
static_assert(same(ours::HostToDevice, hipMemcpyHostToDevice) &&
              same(ours::DeviceToHost, hipMemcpyDeviceToHost) &&
              ours::StreamNonBlocking == hipStreamNonBlocking);
static_assert(offsetof(hipDeviceProp_t, gcnArchName) ==
                  (HIP_VERSION_MAJOR >= 6 ? ours::Rocm6Properties
                                          : ours::Rocm5Properties)
                      .ArchNameOffset &&
              sizeof(hipDeviceProp_t) <= ours::MaxPropertiesBytes);

/// Our enumerations and the properties' structure stand in for HIP's.
template <typename A, typename B>
constexpr bool Alike =
    std::is_same_v<A, B> ||
    (std::is_enum_v<A> && std::is_enum_v<B> && sizeof(A) == sizeof(B)) ||
    (std::is_same_v<A, void *> && std::is_same_v<B, hipDeviceProp_t *>);

template <typename R, typename... Ours, typename S, typename... Theirs>
constexpr bool matches(R (*ours::Api::*)(Ours...), S (*)(Theirs...)) {
  return Alike<R, S> && (Alike<Ours, Theirs> && ...);
}
#define MATCHES(Name) matches(&ours::Api::Name, hip##Name)
static_assert(MATCHES(GetErrorName) && MATCHES(RuntimeGetVersion) &&
              MATCHES(GetDeviceCount) && MATCHES(SetDevice) &&
              MATCHES(GetDeviceProperties) && MATCHES(DeviceGetAttribute) &&
              MATCHES(DeviceGetPCIBusId) && MATCHES(DeviceSynchronize) &&
              MATCHES(Free) && MATCHES(Memcpy) && MATCHES(MemsetAsync) &&
              MATCHES(StreamCreateWithFlags) && MATCHES(StreamSynchronize) &&
              MATCHES(StreamDestroy) && MATCHES(EventCreateWithFlags) &&
              MATCHES(EventRecord) && MATCHES(EventElapsedTime) &&
              MATCHES(EventDestroy) && MATCHES(ModuleLoadData) &&
              MATCHES(ModuleGetFunction) && MATCHES(ModuleUnload) &&
              MATCHES(ExtModuleLaunchKernel));

std::string valueIn(const std::string &Settings, const std::string &Name) {
  std::istringstream Words(Settings);
  for (std::string Word; Words >> Word;)
    if (Word.starts_with(Name + "="))
      return Word.substr(Name.size() + 1);
  return "";
}

std::string setting(const std::string &Name) {
  const char *All = std::getenv("HIP_DOUBLE");
  return valueIn(All ? All : "", Name);
}

double number(const std::string &Text, double Default = 0) {
  return Text.empty() ? Default : std::stod(Text);
}

std::vector<std::string> devices() {
  std::istringstream List(setting("devices"));
  std::vector<std::string> All;
  for (std::string Name; std::getline(List, Name, ',');)
    All.push_back(Name);
  return All;
}

int Current = 0;
double Microseconds = 0;
double Heat = 1;
hipError_t Sticky = hipSuccess;
std::mt19937 Random;

void note(const std::string &What) {
  if (const char *Log = std::getenv("HIP_DOUBLE_LOG"))
    std::ofstream(Log, std::ios::app) << std::to_string(getpid()) + " " +
                                             std::to_string(Current) + " " +
                                             What + "\n";
}

struct Arguments {
  const float *In;
  float *Out;
  unsigned Count;
};

void misbehave(const std::string &Fault, const Arguments &Given) {
  if (Fault == "crash")
    std::abort();
  while (Fault == "hang")
    pause();
  if (Fault == "sticky")
    Sticky = hipErrorIllegalAddress;
  if (Fault == "wrong")
    Given.Out[Given.Count / 2] += 1;
  if (Fault == "rounding")
    Given.Out[0] *= 1.00001F;
  if (Fault == "overrun")
    Given.Out[Given.Count] = 0;
  if (Fault == "underrun")
    Given.Out[-1] = 0;
  if (Fault == "scribble")
    const_cast<float *>(Given.In)[0] += 1;
}

} // namespace

// These are HIP's names.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipEvent_t {
  double At = 0;
};
struct ihipModuleSymbol_t {
  std::string Script;
};
struct ihipModule_t : ihipModuleSymbol_t {};
// NOLINTEND(readability-identifier-naming)

const char *hipGetErrorName(hipError_t Status) {
  return Status == hipErrorIllegalAddress ? "hipErrorIllegalAddress"
                                          : "hipErrorUnknown";
}

hipError_t hipRuntimeGetVersion(int *Version) {
  *Version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *Count) {
  *Count = static_cast<int>(devices().size());
  return *Count == 0 ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipSetDevice(int Index) {
  Current = Index;
  Heat = 1;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *Properties, int Index) {
  *Properties = {};
  std::strcpy(Properties->name, "Test double");
  std::strcpy(Properties->gcnArchName,
              (devices().at(Index) + ":sramecc+:xnack-").c_str());
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *Value, hipDeviceAttribute_t Which, int) {
  *Value = Which == hipDeviceAttributeL2CacheSize           ? 4 << 20
           : Which == hipDeviceAttributeMultiprocessorCount ? 304
                                                            : 64 << 10;
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *Text, int Size, int Index) {
  std::snprintf(Text, Size, "0000:%02x:00.0", Index);
  return hipSuccess;
}

hipError_t hipMalloc(void **Memory, size_t Bytes) {
  *Memory = std::malloc(Bytes);
  return *Memory ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void *Memory) {
  std::free(Memory);
  return Sticky;
}

hipError_t hipMemcpy(void *To, const void *From, size_t Bytes, hipMemcpyKind) {
  std::memcpy(To, From, Bytes);
  return Sticky;
}

hipError_t hipMemsetAsync(void *, int, size_t Bytes, hipStream_t) {
  note("flush " + std::to_string(Bytes));
  Microseconds += 1000;
  return Sticky;
}

hipError_t hipDeviceSynchronize() { return Sticky; }
hipError_t hipStreamCreateWithFlags(hipStream_t *, unsigned) { return Sticky; }
hipError_t hipStreamSynchronize(hipStream_t) { return Sticky; }
hipError_t hipStreamDestroy(hipStream_t) { return Sticky; }

hipError_t hipEventCreateWithFlags(hipEvent_t *Event, unsigned) {
  *Event = new ihipEvent_t;
  return Sticky;
}

hipError_t hipEventRecord(hipEvent_t Event, hipStream_t) {
  if (Event)
    Event->At = Microseconds;
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *Milliseconds, hipEvent_t Start,
                               hipEvent_t Stop) {
  const bool Glitches =
      std::bernoulli_distribution(number(setting("negative")))(Random);
  *Milliseconds = Glitches ? -0.001F : (Stop->At - Start->At) / 1000;
  return Sticky;
}

hipError_t hipEventDestroy(hipEvent_t Event) {
  delete Event;
  return Sticky;
}

hipError_t hipModuleLoadData(hipModule_t *Module, const void *Image) {
  std::string_view Bytes = static_cast<const char *>(Image);
  if (Bytes.starts_with(ELFMAG))
    Bytes = {static_cast<const char *>(Image),
             static_cast<const Elf64_Ehdr *>(Image)->e_shoff};
  const size_t At = Bytes.find("script:");
  if (At == std::string_view::npos)
    return hipErrorInvalidImage;
  *Module = new ihipModule_t{{&Bytes[At] + std::strlen("script:")}};
  return Sticky;
}

hipError_t hipModuleGetFunction(hipFunction_t *Kernel, hipModule_t Module,
                                const char *Name) {
  *Kernel = Module;
  return std::strstr(Name, "twice") ? Sticky : hipErrorNotFound;
}

hipError_t hipModuleUnload(hipModule_t Module) {
  delete Module;
  return Sticky;
}

hipError_t hipExtModuleLaunchKernel(hipFunction_t Kernel, uint32_t Items,
                                    uint32_t, uint32_t, uint32_t, uint32_t,
                                    uint32_t, size_t, hipStream_t Queue,
                                    void **Pointers, void **Extra,
                                    hipEvent_t Start, hipEvent_t Stop,
                                    uint32_t) {
  // NOLINTBEGIN(performance-no-int-to-ptr)
  if (Pointers || Extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      Extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
      Extra[4] != HIP_LAUNCH_PARAM_END)
    return hipErrorInvalidValue;
  // NOLINTEND(performance-no-int-to-ptr)
  Arguments Given = {};
  std::memcpy(&Given, Extra[1], offsetof(Arguments, Count) + sizeof(unsigned));
  note("launch " + std::to_string(Given.Count) + " " + Kernel->Script);
  for (unsigned I = 0; I < std::min(Items, Given.Count); ++I)
    Given.Out[I] = 2 * Given.In[I];
  misbehave(valueIn(Kernel->Script, "fault"), Given);

  Heat += number(setting("drift"));
  const double Noise =
      number(setting("noise")) * std::normal_distribution()(Random);
  std::ignore = hipEventRecord(Start, Queue);
  Microseconds += number(setting("microseconds"), 50000) * Heat * (1 + Noise) /
                  number(valueIn(Kernel->Script, "speed"), 1);
  return hipEventRecord(Stop, Queue);
}

extern "C" int roctxProfilerResume(uint64_t) {
  note("resume");
  return 0;
}

extern "C" int roctxProfilerPause(uint64_t) {
  note("pause");
  return 0;
}
