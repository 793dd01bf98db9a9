//===- Abi.cpp - Checks our declarations against HIP's headers ------------===//

#include "Double.h"
#include "coexec/Tune/Worker/HipAbi.h"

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
static_assert(same(ours::DeviceToDevice, hipMemcpyDeviceToDevice) &&
              same(ours::MemoryLocation().Type, hipMemLocationTypeDevice) &&
              same(ours::AllocationProperties().Type,
                   hipMemAllocationTypePinned) &&
              same(ours::MemoryAccess().Flags, hipMemAccessFlagsProtReadWrite));
static_assert(offsetof(ours::MemoryAccess, Flags) ==
              offsetof(hipMemAccessDesc, flags));
static_assert(HIP_VERSION_MAJOR < 6 ||
              (offsetof(ours::AllocationProperties, Location) ==
                   offsetof(hipMemAllocationProp, location) &&
               sizeof(ours::AllocationProperties) ==
                   sizeof(hipMemAllocationProp)));
static_assert(offsetof(hipDeviceProp_t, gcnArchName) ==
                  (HIP_VERSION_MAJOR >= 6 ? ours::Rocm6Properties
                                          : ours::Rocm5Properties)
                      .ArchNameOffset &&
              sizeof(hipDeviceProp_t) <= ours::MaxPropertiesBytes);

/// Our enumerations and structures stand in for HIP's.
template <typename A, typename B>
constexpr bool Alike =
    std::is_same_v<A, B> ||
    (std::is_enum_v<A> && std::is_enum_v<B> && sizeof(A) == sizeof(B)) ||
    (std::is_same_v<A, void *> && std::is_same_v<B, hipDeviceProp_t *>) ||
    (std::is_same_v<A, const ours::AllocationProperties *> &&
     std::is_same_v<B, const hipMemAllocationProp *>) ||
    (std::is_same_v<A, const ours::MemoryAccess *> &&
     std::is_same_v<B, const hipMemAccessDesc *>);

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
static_assert(MATCHES(ModuleGetGlobal) && MATCHES(MemAddressReserve) &&
              MATCHES(MemAddressFree) && MATCHES(MemCreate) &&
              MATCHES(MemRelease) && MATCHES(MemMap) && MATCHES(MemUnmap) &&
              MATCHES(MemSetAccess));

} // namespace
