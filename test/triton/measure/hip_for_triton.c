//===- hip_for_triton.c - What Triton needs beyond the HIP double ---------===//
//
// The double is built on HIP 5's headers, and Triton demands HIP 6. This is
// built on the headers in Triton's wheel, and links with the double for the
// rest. It also holds the package's constants to those headers.
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#define __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(OUT_OF_MEMORY == hipErrorOutOfMemory &&
                   NOT_READY == hipErrorNotReady &&
                   COPY_DEFAULT == hipMemcpyDefault &&
                   CAPTURE_RELAXED == hipStreamCaptureModeRelaxed &&
                   EVENT_WITHOUT_SYSTEM_FENCE == hipEventDisableSystemFence,
               "coexec_triton/measure/hip.py disagrees with HIP");

hipError_t hipDriverGetVersion(int *Version) {
  *Version = HIP_VERSION;
  return hipSuccess;
}

hipError_t hipDeviceGetName(char *Name, int Size, hipDevice_t Device) {
  const char *Chosen = getenv("STAND_IN_DEVICE");
  snprintf(Name, Size, "%s", Chosen ? Chosen : "Stand-in");
  return hipSuccess;
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *Mode) {
  static _Thread_local hipStreamCaptureMode Current;
  const hipStreamCaptureMode Old = Current;
  Current = *Mode;
  *Mode = Old;
  return hipSuccess;
}

/// Flushing the caches of a GPU that has none would take most of a test's time.
hipError_t hipMemsetAsync(void *To, int Value, size_t Bytes,
                          hipStream_t Stream) {
  __typeof__(hipMemsetAsync) *Fill = dlsym(RTLD_NEXT, "hipMemsetAsync");
  return Fill(To, Value, Bytes == 512 << 20 ? 1 : Bytes, Stream);
}

static hipError_t describe(hipDeviceProp_t *Properties, int Device) {
  *Properties = (hipDeviceProp_t){.gcnArchName = "gfx942:sramecc+:xnack-",
                                  .sharedMemPerBlock = 64 << 10,
                                  .multiProcessorCount = 304,
                                  .warpSize = 64,
                                  .cooperativeLaunch = 1};
  return hipSuccess;
}

/// The kernels reach CPU tensors at their own addresses.
static hipError_t findOnDevice(void *Found, hipPointer_attribute Which,
                               hipDeviceptr_t Pointer) {
  memcpy(Found, &Pointer, sizeof Pointer);
  return hipSuccess;
}

static hipError_t launchCooperatively(hipFunction_t Kernel, unsigned X,
                                      unsigned Y, unsigned Z, unsigned Threads,
                                      unsigned Rows, unsigned Planes,
                                      unsigned Lds, hipStream_t Stream,
                                      void **Arguments) {
  return hipModuleLaunchKernel(Kernel, X, Y, Z, Threads, Rows, Planes, Lds,
                               Stream, Arguments, NULL);
}

static hipError_t refuse(void) { return hipErrorNotSupported; }

hipError_t hipGetProcAddress(const char *Name, void **Function, int Version,
                             uint64_t Flags,
                             hipDriverProcAddressQueryResult *Status) {
  *Function = strstr(Name, "hipGetDeviceProperties")    ? (void *)describe
              : !strcmp(Name, "hipPointerGetAttribute") ? (void *)findOnDevice
              : !strcmp(Name, "hipDrvLaunchKernelEx")   ? (void *)refuse
              : !strcmp(Name, "hipModuleLaunchCooperativeKernel")
                  ? (void *)launchCooperatively
                  : dlsym(RTLD_NEXT, Name);
  return *Function ? hipSuccess : hipErrorInvalidValue;
}
