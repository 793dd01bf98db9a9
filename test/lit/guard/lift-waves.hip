// An author's maximum of waves stays unless it is lifted, and each tool says what lifting it would gain.

// DEFINE: %{flags} =
// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s %{flags}
// RUN: %{ir} | %coexec -mcpu=gfx942 %remarks -o %t.s 2>&1 | FileCheck %s --check-prefix=ADVICE
// RUN: coexec-analyze %t.s | FileCheck %s --check-prefix=ADVICE
// RUN: grep 'Occupancy: 1$' %t.s
// ADVICE: without its maximum of waves, which coexec-lift-waves lifts, 8 waves would share a SIMD instead of 1

// RUN: %{ir} | %coexec -mcpu=gfx942 %remarks -coexec-lift-waves -o %t.s 2>&1 | not grep 'would share'
// RUN: coexec-analyze %t.s | not grep 'would share'
// RUN: grep 'Occupancy: 8$' %t.s

// LLVM ignores a maximum that the largest workgroup could not keep to.
// RUN: %{ir} | sed 's/"256,256"/"256,512"/' | %coexec -mcpu=gfx942 %remarks -o /dev/null 2>&1 | grep 'waves 8 -> 8'

// RUN: coexec-analyze --lds=33792 %t.s | FileCheck %s --check-prefix=LDS
// LDS: with 1024 bytes less of LDS, 2 waves would share a SIMD instead of 1
// RUN: coexec-analyze --lds=49152 %t.s | not grep 'would share'

#include "small_kernel.h"

GROUP __attribute__((amdgpu_waves_per_eu(1, 1))) void chase(const Half4 *rows, Float4 *out, int n) {
  Float4 sum = {};
#pragma nounroll
  for (int k = 0; k < n; ++k)
    sum = MULTIPLY(rows[int(sum[0]) & 255], sum);
  out[LANE] = sum;
}
