// The sums that vector arithmetic scales nearly fill the VGPRs, so the factors go into AGPRs.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %coexec -mcpu=gfx942 -amdgpu-mfma-vgpr-form %remarks -o %t.s 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: scratch 0 -> 0
// REMARK: keeps {{[0-9]+}} of a loop's values in AGPRs

// RUN: FileCheck %s < %t.s
// CHECK: Inner Loop Header
// CHECK-NOT: v_accvgpr
// CHECK: s_cbranch

#include "small_kernel.h"

GROUP __attribute__((amdgpu_waves_per_eu(1, 1))) void scaled(const Half4 *in, Float4 *out, int n, float scale) {
  Float4 sum[48] = {};
  Half4 fixed[48];
#pragma unroll
  for (int i = 0; i < 48; ++i)
    fixed[i] = in[256 * i + LANE];
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    const Half4 row = in[256 * k + LANE];
#pragma unroll
    for (int i = 0; i < 48; ++i)
      sum[i] = __builtin_amdgcn_mfma_f32_16x16x16f16(row, fixed[i], sum[i] * scale, 0, 0, 0);
  }
#pragma unroll
  for (int i = 0; i < 48; ++i)
    out[256 * i + LANE] = sum[i];
}
