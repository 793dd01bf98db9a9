// Waves 2 and 3 run one barrier behind, by a barrier that only assembly or a callee holds. So it takes two barriers to
// part a store from another wave's load. Nor does a fence finish a store in assembly, or a copy from LDS.

// DEFINE: %{flags} =
// DEFINE: %{gpu} = gfx942
// DEFINE: %{kept} = %hipcc --offload-arch=%{gpu} -I %inputs -S -emit-llvm -o - %s %{flags} \
// DEFINE:   | %coexec -mcpu=%{gpu} %remarks -o /dev/null 2>&1 | FileCheck %s
// RUN: %{kept}
// REDEFINE: %{flags} = '-DEXTRA=barrier()'
// RUN: %{kept}
// REDEFINE: %{gpu} = gfx1250
// REDEFINE: %{flags} = -DEXTRA= -DASYNC
// RUN: %{kept}
// CHECK: chose
// CHECK-NOT: {{may cross|may pass}}

// With plain stores and equal waves, the middle barrier is narrowed.
// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s -DEXTRA= \
// RUN:   | %coexec -mcpu=gfx942 %remarks -o /dev/null 2>&1 | grep 'global loads may cross'

#include "small_kernel.h"

#ifndef EXTRA
#define EXTRA asm volatile("s_barrier" ::: "memory")
#endif
#ifdef __gfx1250__
using Factor = _Float16 __attribute__((ext_vector_type(16)));
using Sum = float __attribute__((ext_vector_type(8)));
#undef MULTIPLY
#define MULTIPLY(A, C) __builtin_amdgcn_wmma_f32_16x16x32_f16(0, A, 0, A, 0, C, 0, 0)
#else
using Factor = Half4;
using Sum = Float4;
#endif
using Int4 = int __attribute__((vector_size(16)));

[[maybe_unused]] __attribute__((device, noinline)) static void barrier() { __builtin_amdgcn_s_barrier(); }

GROUP __attribute__((amdgpu_waves_per_eu(2, 2))) void mail(const Factor *in, Factor *box, Sum *out, int n) {
  __attribute__((shared)) Factor tile[256];
  const unsigned wave = __builtin_amdgcn_readfirstlane(LANE / 64);
  Sum sum = {};
  Factor a = tile[LANE] = in[LANE];
  if (wave >= 2)
    EXTRA;
#pragma nounroll
  for (int k = 0; k < n; ++k) {
#ifdef ASYNC
    __builtin_amdgcn_global_store_async_from_lds_b128((__attribute__((address_space(1))) Int4 *)(box + 256 * k + LANE),
                                                      (__attribute__((address_space(3))) Int4 *)(tile + LANE), 0, 0);
#else
    box[256 * k + LANE] = a;
#endif
    SYNC();
#pragma unroll
    for (int i = 0; i < 12; ++i)
      sum = MULTIPLY(tile[LANE ^ i], sum);
#ifdef ASYNC
    __builtin_amdgcn_s_wait_asynccnt(0);
#endif
    SYNC();
    a = box[256 * k + (LANE ^ 128)];
    sum = MULTIPLY(a, sum);
    SYNC();
  }
  if (wave < 2)
    EXTRA;
  out[LANE] = sum;
}
