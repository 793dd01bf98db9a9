// The structures that ROCm 7 added for launches, where HIP's headers are older.

#pragma once

#include <hip/hip_runtime_api.h>

#if HIP_VERSION_MAJOR < 7
// NOLINTBEGIN(readability-identifier-naming): these are HIP's names.
struct hipLaunchAttribute {
  int id;
  alignas(8) int val[16];
};

struct hipLaunchConfig_t {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  hipStream_t stream;
  hipLaunchAttribute *attrs;
  unsigned numAttrs;
};

struct HIP_LAUNCH_CONFIG {
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  hipStream_t hStream;
  hipLaunchAttribute *attrs;
  unsigned numAttrs;
};
// NOLINTEND(readability-identifier-naming)
#endif
