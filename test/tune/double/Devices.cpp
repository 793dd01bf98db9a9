//===- Devices.cpp - The double's settings, devices and errors ------------===//

#include "Double.h"
#include <dlfcn.h>
#include <fstream>
#include <random>
#include <sstream>
#include <unistd.h>

using namespace coexec::hipdouble;

namespace {

std::vector<std::string> devices() {
  std::istringstream List(setting("devices"));
  std::vector<std::string> All;
  for (std::string Name; std::getline(List, Name, ',');)
    All.push_back(Name);
  return All;
}

thread_local int Current = 0;
thread_local hipError_t LastError = hipSuccess;
hipError_t Sticky = hipSuccess;
std::mutex Lock;

} // namespace

namespace coexec::hipdouble {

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

double number(const std::string &Text, double Default) {
  return Text.empty() ? Default : std::stod(Text);
}

void note(const std::string &What) {
  if (const char *Log = std::getenv("HIP_DOUBLE_LOG"))
    std::ofstream(Log, std::ios::app) << std::to_string(getpid()) + " " +
                                             std::to_string(Current) + " " +
                                             What + "\n";
}

std::string currentGpu() { return devices().empty() ? "" : devices()[Current]; }

Clock &deviceClock() { return immortal<Clock>(); }

double Clock::noise() {
  return number(setting("noise")) *
         std::normal_distribution()(immortal<std::mt19937>());
}

bool Clock::glitches() {
  return std::bernoulli_distribution(number(setting("negative")))(
      immortal<std::mt19937>());
}

void poison(hipError_t Fault) { Sticky = Fault; }

hipError_t call(llvm::function_ref<hipError_t()> Body) {
  const std::lock_guard Held(Lock);
  const hipError_t Earlier = Sticky;
  const hipError_t Own = Body();
  const hipError_t Result = Own == hipSuccess ? Earlier : Own;
  if (Result != hipSuccess && Result != hipErrorNotReady)
    LastError = Result;
  return Result;
}

void sleepUnlocked() {
  Lock.unlock();
  usleep(1000);
  Lock.lock();
}

} // namespace coexec::hipdouble

const char *hipGetErrorName(hipError_t Status) {
  switch (Status) {
#define NAME(Error)                                                            \
  case Error:                                                                  \
    return #Error
    NAME(hipSuccess);
    NAME(hipErrorIllegalAddress);
    NAME(hipErrorInvalidConfiguration);
    NAME(hipErrorInvalidDevice);
    NAME(hipErrorInvalidDeviceFunction);
    NAME(hipErrorInvalidImage);
    NAME(hipErrorInvalidValue);
    NAME(hipErrorNoBinaryForGpu);
    NAME(hipErrorNoDevice);
    NAME(hipErrorNotFound);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorStreamCaptureInvalidated);
    NAME(hipErrorStreamCaptureUnsupported);
#undef NAME
  default:
    return "hipErrorUnknown";
  }
}

const char *hipGetErrorString(hipError_t Status) {
  return hipGetErrorName(Status);
}

hipError_t hipGetLastError() { return std::exchange(LastError, hipSuccess); }
hipError_t hipPeekAtLastError() { return LastError; }
hipError_t hipInit(unsigned) { return hipSuccess; }

hipError_t hipRuntimeGetVersion(int *Version) {
  *Version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *Count) {
  *Count = static_cast<int>(devices().size());
  return *Count == 0 ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipGetDevice(int *Index) {
  *Index = Current;
  return hipSuccess;
}

hipError_t hipSetDevice(int Index) {
  return call([&] {
    if (static_cast<size_t>(Index) >= devices().size())
      return hipErrorInvalidDevice;
    Current = Index;
    deviceClock().Heat = 1;
    return hipSuccess;
  });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *Properties, int Index) {
  if (static_cast<size_t>(Index) >= devices().size())
    return LastError = hipErrorInvalidDevice;
  *Properties = {};
  std::strcpy(Properties->name, "Test double");
  std::strcpy(Properties->gcnArchName,
              (devices()[Index] + ":sramecc+:xnack-").c_str());
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *Value, hipDeviceAttribute_t Which, int) {
  *Value = Which == hipDeviceAttributeL2CacheSize           ? 4 << 20
           : Which == hipDeviceAttributeMultiprocessorCount ? 304
           : Which == hipDeviceAttributeWarpSize
               ? (currentGpu().starts_with("gfx9") ? 64 : 32)
               : static_cast<int>(number(setting("lds"), 64 << 10));
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *Text, int Size, int Index) {
  std::snprintf(Text, Size, "0000:%02x:00.0", Index);
  return hipSuccess;
}

/// Since ROCm 6.2.
extern "C" hipError_t hipGetProcAddress(const char *Name, void **Function, int,
                                        uint64_t, int *Status) {
  Dl_info Own;
  dladdr(&Sticky, &Own);
  // A preloaded dlsym must not see this lookup, or it would hide whether
  // hipGetProcAddress itself is handled.
  *Function =
      dlvsym(dlopen(Own.dli_fname, RTLD_LAZY | RTLD_NOLOAD), Name, "hip_4.2");
  if (Status)
    *Status = *Function ? 0 : 1;
  return *Function ? hipSuccess : LastError = hipErrorInvalidValue;
}

extern "C" int roctxProfilerResume(uint64_t) {
  note("resume");
  return 0;
}

extern "C" int roctxProfilerPause(uint64_t) {
  note("pause");
  return 0;
}
