// A copy out of LDS can overtake the write of its data. Stock's code happens to wait first.

// UNSUPPORTED: llvm-23
// DEFINE: %{build} = %hipcc --offload-arch=gfx1250 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py finished_before 'ds_store_b128 v[0-9]+, v.[0-9:]+.$' global_store_async < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
KERNEL(32) k(const h16 *a, i4 *out, f8 *o2, int n, int m) {
  SHARED i4 stage[32]; SHARED h16 tile[128];
  unsigned l = TID; f8 c = {}; h16 y = a[l];
  for (int i = 0; i < 4; ++i) tile[l + 32 * i] = a[l + 32 * i + 32];
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    __builtin_amdgcn_s_wait_asynccnt(0); __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
    stage[l] = __builtin_bit_cast(i4, c.lo);
    UNROLL for (int j = 0; j < 2; ++j) c = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, tile[(l + 32 * j + k) % 128], 0, y, 0, c, 0, 0);
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_global_store_async_from_lds_b128((AS(1) i4 *)out + l % (m + k), (AS(3) i4 *)stage + l, 0, 0);
  }
  o2[l] = c;
}
