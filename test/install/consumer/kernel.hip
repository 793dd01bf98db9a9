#include <coexec/attributes.h>

// What the host's launch stub needs of ROCm's headers.
struct dim3 {
  unsigned X, Y, Z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

#ifndef MARK
#define MARK
#endif

using Factor = _Float16 __attribute__((ext_vector_type(8)));
using Sum = float __attribute__((ext_vector_type(4)));

extern "C" MARK __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(1, 1))) void
kernel(Sum *Out, Factor B, unsigned Steps) {
#ifdef __HIP_DEVICE_COMPILE__
  extern __attribute__((shared)) Factor Tile[];
  const unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Sum Sums[16] = {};
  float Total = 0;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step) {
#pragma unroll
    for (unsigned I = 0; I < 16; ++I) {
      Sums[I] = __builtin_amdgcn_mfma_f32_16x16x32_f16(Tile[(Lane ^ Step) + I], B, Sums[I], 0, 0, 0);
      Total += __builtin_amdgcn_exp2f(Sums[(I + 8) % 16][0]);
    }
  }
#pragma unroll
  for (unsigned I = 0; I < 16; ++I)
    Out[16 * Lane + I] = Sums[I] * Total;
#endif
}
