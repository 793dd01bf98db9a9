// Compares the recorder's constants and structures with HIP's headers.

#include "Hip.h"
#include <hip/hip_runtime_api.h>

using namespace coexec::record;

static_assert(NotSupported == hipErrorNotSupported &&
              CaptureInvalidated == hipErrorStreamCaptureInvalidated &&
              CaptureUnjoined == hipErrorStreamCaptureUnjoined &&
              hipStreamCaptureStatusNone == 0);
static_assert(EventDisableTiming == hipEventDisableTiming &&
              StreamNonBlocking == hipStreamNonBlocking &&
              HostRegisterIoMemory == hipHostRegisterIoMemory &&
              CopyByAddress == hipMemcpyDefault &&
              CaptureModeRelaxed == hipStreamCaptureModeRelaxed);

#define SAME_PLACE(Ours, Field, Theirs, TheirField)                            \
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                              \
                offsetof(Ours, Field) == offsetof(Theirs, TheirField) &&       \
                sizeof(Ours::Field) ==                                         \
                    sizeof(static_cast<Theirs *>(nullptr)->TheirField))

SAME_PLACE(AccessDescription, LocationKind, hipMemAccessDesc, location.type);
SAME_PLACE(AccessDescription, Device, hipMemAccessDesc, location.id);
SAME_PLACE(AccessDescription, Flags, hipMemAccessDesc, flags);
static_assert(AccessDescription::OnDevice == hipMemLocationTypeDevice &&
              hipMemAccessFlagsProtNone == 0);
SAME_PLACE(PitchedPointer, Start, hipPitchedPtr, ptr);
SAME_PLACE(PitchedPointer, Pitch, hipPitchedPtr, pitch);
SAME_PLACE(Extent, Height, hipExtent, height);
SAME_PLACE(Extent, Depth, hipExtent, depth);

#if HIP_VERSION_MAJOR >= 7
SAME_PLACE(LaunchAttribute, Value, hipLaunchAttribute, val);
static_assert(int(LaunchAttribute::Cooperative) ==
              hipLaunchAttributeCooperative);
SAME_PLACE(LaunchConfig<size_t>, DynamicLds, hipLaunchConfig_t,
           dynamicSmemBytes);
SAME_PLACE(LaunchConfig<size_t>, Stream, hipLaunchConfig_t, stream);
SAME_PLACE(LaunchConfig<size_t>, AttributeCount, hipLaunchConfig_t, numAttrs);
SAME_PLACE(LaunchConfig<unsigned>, DynamicLds, HIP_LAUNCH_CONFIG,
           sharedMemBytes);
SAME_PLACE(LaunchConfig<unsigned>, Stream, HIP_LAUNCH_CONFIG, hStream);
SAME_PLACE(LaunchConfig<unsigned>, AttributeCount, HIP_LAUNCH_CONFIG, numAttrs);
#endif
