// What the recorded program's sources share.

#pragma once

#include <hip/hip_runtime.h>

using Sums = float __attribute__((ext_vector_type(4)));

constexpr unsigned Lanes = 64;

/// The tests turn the s_nop into another, to give a candidate code of its own,
/// and change the factor, to make it wrong.
__device__ inline Sums multiply(const float *A, const float *B, unsigned Steps,
                                Sums Total = {}) {
  asm volatile("s_nop 13");
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step)
    Total = __builtin_amdgcn_mfma_f32_16x16x4f32(A[Step * Lanes + threadIdx.x],
                                                 B[threadIdx.x] * 3.14159274F,
                                                 Total, 0, 0, 0);
  return Total;
}

void launchLibraryKernel(const float *In, Sums *Out);
