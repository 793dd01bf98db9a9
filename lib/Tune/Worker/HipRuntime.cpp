//===- HipRuntime.cpp - ROCm's libraries, loaded at run time --------------===//

#include "coexec/Tune/Worker/HipRuntime.h"
#include "coexec/Tune/Worker/RocmLibraries.h"
#include "llvm/ADT/STLExtras.h"
#include <cstring>
#include <dlfcn.h>
#include <unistd.h>

using namespace llvm;

namespace coexec::tune {
namespace {

class SymbolBinder {
public:
  explicit SymbolBinder(void *Library) : Library(Library) {}

  /// Takes the first of \p Symbols that exists, and returns its index.
  template <typename F> size_t bind(F *&To, ArrayRef<const char *> Symbols) {
    for (const auto &[Index, Symbol] : enumerate(Symbols))
      if (void *Found = dlsym(Library, Symbol)) {
        To = reinterpret_cast<F *>(Found);
        return Index;
      }
    Missing = Symbols.front();
    return 0;
  }

  Error finish(StringRef Name) const {
    return Missing ? createStringError(Name + " has no " + Missing)
                   : Error::success();
  }

private:
  void *Library;
  const char *Missing = nullptr;
};

std::string textAt(const char *Field) {
  return StringRef(Field, strnlen(Field, hip::NameBytes)).trim().str();
}

std::string explainNoDevice() {
  if (access("/dev/kfd", F_OK) != 0)
    return "there is no /dev/kfd";
  if (access("/dev/kfd", R_OK | W_OK) != 0)
    return "this user may not open /dev/kfd; see the groups render and video";
  return "see ROCR_VISIBLE_DEVICES and HIP_VISIBLE_DEVICES";
}

} // namespace

Expected<HipRuntime> HipRuntime::load() {
  Expected<void *> Library = openHip();
  if (!Library)
    return Library.takeError();
  HipRuntime Hip{};
  SymbolBinder B(*Library);
  B.bind(Hip.GetErrorName, "hipGetErrorName");
  B.bind(Hip.RuntimeGetVersion, "hipRuntimeGetVersion");
  B.bind(Hip.GetDeviceCount, "hipGetDeviceCount");
  B.bind(Hip.SetDevice, "hipSetDevice");
  B.bind(Hip.DeviceGetAttribute, "hipDeviceGetAttribute");
  B.bind(Hip.DeviceGetPCIBusId, "hipDeviceGetPCIBusId");
  B.bind(Hip.DeviceSynchronize, "hipDeviceSynchronize");
  B.bind(Hip.Malloc, "hipMalloc");
  B.bind(Hip.Free, "hipFree");
  B.bind(Hip.Memcpy, "hipMemcpy");
  B.bind(Hip.MemsetAsync, "hipMemsetAsync");
  B.bind(Hip.StreamCreateWithFlags, "hipStreamCreateWithFlags");
  B.bind(Hip.StreamSynchronize, "hipStreamSynchronize");
  B.bind(Hip.StreamDestroy, "hipStreamDestroy");
  B.bind(Hip.EventCreateWithFlags, "hipEventCreateWithFlags");
  B.bind(Hip.EventRecord, "hipEventRecord");
  B.bind(Hip.EventElapsedTime, "hipEventElapsedTime");
  B.bind(Hip.EventDestroy, "hipEventDestroy");
  B.bind(Hip.ModuleLoadData, "hipModuleLoadData");
  B.bind(Hip.ModuleGetFunction, "hipModuleGetFunction");
  B.bind(Hip.ModuleUnload, "hipModuleUnload");
  B.bind(Hip.ExtModuleLaunchKernel, hip::ExtLaunchSymbols);
  const bool IsOld =
      B.bind(Hip.GetDeviceProperties,
             {hip::Rocm6Properties.Symbol, hip::Rocm5Properties.Symbol}) != 0;
  Hip.ArchNameOffset =
      (IsOld ? hip::Rocm5Properties : hip::Rocm6Properties).ArchNameOffset;
  if (Error E = B.finish("the HIP library"))
    return std::move(E);
  B.bind(Hip.ModuleGetGlobal, "hipModuleGetGlobal");
  B.bind(Hip.MemAddressReserve, "hipMemAddressReserve");
  B.bind(Hip.MemAddressFree, "hipMemAddressFree");
  B.bind(Hip.MemCreate, "hipMemCreate");
  B.bind(Hip.MemRelease, "hipMemRelease");
  B.bind(Hip.MemMap, "hipMemMap");
  B.bind(Hip.MemUnmap, "hipMemUnmap");
  B.bind(Hip.MemSetAccess, "hipMemSetAccess");
  return Hip;
}

std::string HipRuntime::version() const {
  int Number = 0;
  if (RuntimeGetVersion(&Number) != hip::Success)
    return "HIP of unknown version";
  return ("HIP " + Twine(Number / 10000000) + "." +
          Twine(Number / 100000 % 100) + "." + Twine(Number % 100000))
      .str();
}

Expected<std::vector<Device>> HipRuntime::devices() const {
  int Count = 0;
  const hip::Status Result = GetDeviceCount(&Count);
  if (Result != hip::Success || Count <= 0)
    return createStringError(
        Twine("HIP finds no GPU (") +
        GetErrorName(Result == hip::Success ? hip::NoDevice : Result) +
        "): " + explainNoDevice());
  std::vector<Device> All(Count);
  for (int Index = 0; Index < Count; ++Index)
    if (Error E = describe(Index).moveInto(All[Index]))
      return std::move(E);
  return All;
}

Expected<Device> HipRuntime::describe(int Index) const {
  alignas(std::max_align_t) char Properties[hip::MaxPropertiesBytes] = {};
  if (const hip::Status Result = GetDeviceProperties(Properties, Index);
      Result != hip::Success)
    return createStringError(
        explain(Result, "describing device " + Twine(Index)));
  Device D;
  D.Index = Index;
  D.Name = textAt(Properties);
  D.Target = textAt(Properties + ArchNameOffset);
  if (!D.gpu().starts_with("gfx"))
    return createStringError("cannot read the architecture of device " +
                             Twine(Index) + " from " + version());
  // Each of these stays 0 or empty where the runtime does not know it.
  DeviceGetAttribute(&D.ComputeUnits, hip::MultiprocessorCount, Index);
  DeviceGetAttribute(&D.LdsBytes, hip::MaxSharedMemoryPerBlock, Index);
  DeviceGetAttribute(&D.L2Bytes, hip::L2CacheSize, Index);
  char Bus[hip::NameBytes] = {};
  DeviceGetPCIBusId(Bus, sizeof Bus, Index);
  D.PciBus = textAt(Bus);
  return D;
}

Expected<ProfilerControl> ProfilerControl::load() {
  // The older libroctx64 has markers, but cannot pause a profiler.
  constexpr StringRef Name = "librocprofiler-sdk-roctx.so";
  Expected<void *> Library = openLibrary(Name, {".1", ".0", ""});
  if (!Library)
    return Library.takeError();
  ProfilerControl Control;
  SymbolBinder B(*Library);
  B.bind(Control.Resume, "roctxProfilerResume");
  B.bind(Control.Pause, "roctxProfilerPause");
  if (Error E = B.finish(Name))
    return std::move(E);
  return Control;
}

} // namespace coexec::tune
