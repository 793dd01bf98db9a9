#include "sums.h"

#ifndef WEIGHT
#define WEIGHT 1
#endif

using Factor = _Float16 __attribute__((ext_vector_type(4)));
using Sum = float __attribute__((ext_vector_type(4)));

template <typename T>
__global__ __launch_bounds__(256) __attribute__((amdgpu_waves_per_eu(1, 1))) void
kernel(Sum *Out, Factor B, unsigned Steps) {
  __shared__ Factor Tile[1024];
  const unsigned Lane = threadIdx.x;
  Tile[Lane] = B;
  __syncthreads();
  Sum Sums[SUMS] = {};
  T Total = WEIGHT;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step) {
#pragma unroll
    for (unsigned I = 0; I < SUMS; ++I) {
      Sums[I] = __builtin_amdgcn_mfma_f32_16x16x16f16(Tile[(Lane ^ Step) + I], B, Sums[I], 0, 0, 0);
      Total += __builtin_amdgcn_exp2f(Sums[(I + 8) % SUMS][0]);
    }
  }
#pragma unroll
  for (unsigned I = 0; I < SUMS; ++I)
    Out[SUMS * Lane + I] = Sums[I] * tanhf(Total);
}
