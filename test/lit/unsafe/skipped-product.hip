// A product ignores EXEC, so a wave with no lane in its block must branch round it, in each copy of the loop.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %unguarded -mcpu=gfx942 | FileCheck %s
// RUN: %{ir} | %stock -mcpu=gfx942 | FileCheck %s --check-prefix=LOST
// RUN: %{ir} | %loaded -mcpu=gfx942 -coexec-repair | FileCheck %s

// CHECK: s_and_saveexec_b64
// CHECK-NEXT: s_cbranch_exec
// LOST: s_and_saveexec_b64
// LOST-NOT: s_cbranch
// LOST: v_mfma

#include "small_kernel.h"

GROUP void some(const Half4 *in, Float4 *out, int n) {
  const Half4 a = in[LANE];
  Float4 sum = MULTIPLY(a, Float4());
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    sum = MULTIPLY(a, sum);
    if (__builtin_expect(LANE / 64 <= k, 1))
      sum = MULTIPLY(a, sum);
    out[256 * k + LANE] = sum;
  }
}
