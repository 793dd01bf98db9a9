#include <hip/hip_runtime.h>

using Factor = _Float16 __attribute__((ext_vector_type(4)));
using Sum = float __attribute__((ext_vector_type(4)));

extern "C" __global__ __launch_bounds__(256) __attribute__((amdgpu_waves_per_eu(1, 1))) void
kernel(Sum *Out, Factor B, unsigned Steps) {
#ifdef __HIP_DEVICE_COMPILE__
  extern __shared__ Factor Tile[];
  // threadIdx would need ROCm's device libraries.
  const unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Sum Sums[16] = {};
  float Total = 0;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step) {
#pragma unroll
    for (unsigned I = 0; I < 16; ++I) {
      Sums[I] = __builtin_amdgcn_mfma_f32_16x16x16f16(Tile[(Lane ^ Step) + I], B, Sums[I], 0, 0, 0);
      Total += __builtin_amdgcn_exp2f(Sums[(I + 8) % 16][0]);
    }
  }
#pragma unroll
  for (unsigned I = 0; I < 16; ++I)
    Out[16 * Lane + I] = Sums[I] * Total;
#endif
}

void multiply(float *Out, unsigned Steps) { kernel<<<1, 256, 4096>>>(reinterpret_cast<Sum *>(Out), Factor{}, Steps); }
