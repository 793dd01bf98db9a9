// 224 accumulators and their factors do not fit the VGPRs, so they stay in
// AGPRs, and the loop copies nothing between the files.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// DEFINE: %{loop} = sed -n '/Inner Loop Header/,/s_cbranch/p'
// RUN: %{ir} | %coexec -mcpu=gfx942 -pass-remarks=coexec 2> %t.err > %t.s
// RUN: grep -q 'accumulating in AGPRs' %t.err
// RUN: %{ir} | %coexec -mcpu=gfx942 -pass-remarks=coexec -coexec-skip-transforms=agprs 2>&1 | not grep 'in AGPRs'
// RUN: cat %t.s | %{loop} | FileCheck %s --implicit-check-not=v_accvgpr
// RUN: coexec-analyze --verify %t.s

// CHECK-COUNT-224: v_mfma_f32_16x16x16_f16 a[

#include "small_kernel.h"

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(1, 1))) void
wide(const Half4 *__restrict In, Float4 *__restrict Out, int Steps) {
  Float4 Sums[7][8] = {};
  for (int Step = 0; Step < Steps; ++Step)
#pragma unroll
    for (int K = 0; K < 4; ++K)
#pragma unroll
      for (int I = 0; I < 56; ++I) {
        const Half4 *Tile = In + (Step * 4 + K) * 1024 + LANE;
        Sums[I / 8][I % 8] = __builtin_amdgcn_mfma_f32_16x16x16f16(
            Tile[I / 8 * 64], Tile[512 + I % 8 * 64], Sums[I / 8][I % 8], 0, 0, 0);
      }
#pragma unroll
  for (int I = 0; I < 56; ++I)
    Out[I * 64 + LANE] = Sums[I / 8][I % 8] * 3;
}
