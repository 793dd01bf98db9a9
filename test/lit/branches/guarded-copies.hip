// Each guarded block loads a row and stores it to LDS. Once they are split, all the loads are in flight together.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %coexec -mcpu=gfx942 | FileCheck %s
// CHECK: Inner Loop Header
// CHECK: s_waitcnt vmcnt({{[3-9]|[1-9][0-9]}})
// CHECK: s_cbranch_{{scc|vcc}}

// RUN: %{ir} | %coexec -mcpu=gfx942 -coexec-heuristics=splits_guards=0 | not grep -E 'vmcnt\([1-9]'

#include "small_kernel.h"

GROUP void copies(const Half4 *in, Float4 *out, int n, int rows) {
  __attribute__((shared)) Half4 tile[4096];
  Float4 sum[4] = {};
#pragma nounroll
  for (int k = 0; k < n; ++k) {
#pragma unroll
    for (int i = 0; i < 8; ++i)
      if (LANE / 32 + i < rows)
        tile[256 * i + LANE] = in[2048 * k + 256 * i + LANE];
    SYNC();
#pragma unroll
    for (int i = 0; i < 16; ++i)
      sum[i % 4] = MULTIPLY(tile[128 * i + LANE % 64], sum[i % 4]);
    SYNC();
  }
  for (int i = 0; i < 4; ++i)
    out[256 * i + LANE] = sum[i];
}
