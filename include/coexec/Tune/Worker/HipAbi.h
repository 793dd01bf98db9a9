//===- HipAbi.h - The part of HIP's ABI that we use -------------*- C++ -*-===//
//
// Declared here so that building needs no ROCm. The test double asserts each
// constant and signature against HIP's own headers.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_HIPABI_H
#define COEXEC_TUNE_WORKER_HIPABI_H

#include <cstddef>
#include <cstdint>

// HIP's own names for its opaque handles.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipEvent_t;
struct ihipMemGenericAllocationHandle;
struct ihipModule_t;
struct ihipModuleSymbol_t;
struct ihipStream_t;
// NOLINTEND(readability-identifier-naming)

namespace coexec::tune::hip {

using Event = ihipEvent_t *;
using Module = ihipModule_t *;
using Function = ihipModuleSymbol_t *;
using Stream = ihipStream_t *;
using PhysicalMemory = ihipMemGenericAllocationHandle *;

enum Status : int {
  Success = 0,
  NoDevice = 100,
  EccNotCorrectable = 214,
  IllegalAddress = 700,
  LaunchTimeOut = 702,
  Assert = 710,
  LaunchFailure = 719
};

/// These numbers have held since ROCm 5.0.
enum Attribute : int {
  L2CacheSize = 19,
  MultiprocessorCount = 63,
  MaxSharedMemoryPerBlock = 74
};

enum CopyKind : int { HostToDevice = 1, DeviceToHost = 2, DeviceToDevice = 3 };

struct MemoryLocation {
  int Type = 1; ///< A device.
  int Device = 0;
};

/// hipMemAllocationProp as ROCm 6 and later have it. ROCm 5.2 has its fields in
/// another order, and so refuses this one.
struct AllocationProperties {
  int Type = 1; ///< Pinned, which is the only one.
  int HandleType = 0;
  MemoryLocation Location;
  void *WindowsMetadata = nullptr;
  uint32_t Flags = 0;
};

struct MemoryAccess {
  MemoryLocation Location;
  int Flags = 3; ///< Reading and writing.
};

constexpr unsigned StreamNonBlocking = 1;
constexpr unsigned EventDisableSystemFence = 0x20000000;

/// The tags in a launch's `extra` list.
constexpr uintptr_t BufferPointer = 1, BufferSize = 2, EndOfList = 3;

/// ROCm 6 changed hipDeviceProp_t, and gave the function that fills the new one
/// a new symbol. The old symbol still fills the old one.
struct PropertiesLayout {
  const char *Symbol;
  size_t ArchNameOffset;
};
constexpr PropertiesLayout Rocm6Properties = {"hipGetDevicePropertiesR0600",
                                              1160};
constexpr PropertiesLayout Rocm5Properties = {"hipGetDeviceProperties", 396};
constexpr size_t MaxPropertiesBytes = 8192;
constexpr size_t NameBytes = 256;

/// It has had C linkage only since ROCm 6.1.
constexpr const char *ExtLaunchSymbols[] = {
    "hipExtModuleLaunchKernel",
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_"
    "tPPvS4_P11ihipEvent_tS6_j"};

/// Each is the function of that name with "hip" before it.
struct Api {
  const char *(*GetErrorName)(Status);
  Status (*RuntimeGetVersion)(int *);
  Status (*GetDeviceCount)(int *);
  Status (*SetDevice)(int);
  Status (*GetDeviceProperties)(void *, int);
  Status (*DeviceGetAttribute)(int *, Attribute, int);
  Status (*DeviceGetPCIBusId)(char *, int, int);
  Status (*DeviceSynchronize)();
  Status (*Malloc)(void **, size_t);
  Status (*Free)(void *);
  Status (*Memcpy)(void *, const void *, size_t, CopyKind);
  Status (*MemsetAsync)(void *, int, size_t, Stream);
  Status (*StreamCreateWithFlags)(Stream *, unsigned);
  Status (*StreamSynchronize)(Stream);
  Status (*StreamDestroy)(Stream);
  Status (*EventCreateWithFlags)(Event *, unsigned);
  Status (*EventRecord)(Event, Stream);
  Status (*EventElapsedTime)(float *, Event, Event);
  Status (*EventDestroy)(Event);
  Status (*ModuleLoadData)(Module *, const void *);
  Status (*ModuleGetFunction)(Function *, Module, const char *);
  Status (*ModuleUnload)(Module);
  /// The grid is in work-items, and the events time this dispatch alone.
  Status (*ExtModuleLaunchKernel)(Function, uint32_t, uint32_t, uint32_t,
                                  uint32_t, uint32_t, uint32_t, size_t, Stream,
                                  void **, void **, Event, Event, uint32_t);

  /// Only a recording needs the rest, so they are null where HIP lacks them.
  Status (*ModuleGetGlobal)(void **, size_t *, Module, const char *);
  /// The address is only a hint.
  Status (*MemAddressReserve)(void **, size_t, size_t, void *,
                              unsigned long long);
  Status (*MemAddressFree)(void *, size_t);
  Status (*MemCreate)(PhysicalMemory *, size_t, const AllocationProperties *,
                      unsigned long long);
  Status (*MemRelease)(PhysicalMemory);
  Status (*MemMap)(void *, size_t, size_t, PhysicalMemory, unsigned long long);
  Status (*MemUnmap)(void *, size_t);
  Status (*MemSetAccess)(void *, size_t, const MemoryAccess *, size_t);
};

} // namespace coexec::tune::hip

#endif // COEXEC_TUNE_WORKER_HIPABI_H
