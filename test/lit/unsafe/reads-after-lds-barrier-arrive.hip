// LLVM describes an arrival at a barrier in LDS as a plain access, but reads of the tile must not pass it.

// UNSUPPORTED: llvm-23
// DEFINE: %{build} = %hipcc --offload-arch=gfx1250 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py reads_before_arrival < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
// The consumer learns of a full tile through a barrier, and frees it through an LDS barrier.
KERNEL(64) __attribute__((amdgpu_waves_per_eu(1,1))) k(const h16 *a, const h16 *b, f8 *out, int n, int m) {
  SHARED h16 tile[2][32]; SHARED long empty;
  unsigned l = TID % 32;
  if (TID == 0) empty = 31L << 32 | 31;
  if (__builtin_amdgcn_readfirstlane(TID) >= 32) {
    _Pragma("nounroll") for (int k = 0; k < n; ++k) {
      UNROLL for (int j = 0; j < 2; ++j) tile[j][l] = a[(k * 2 + j) * 32 + l];
      SYNC();
      while ((__builtin_amdgcn_readfirstlane(*(volatile AS(3) int *)&empty) >> 29 & 1) == (k & 1)) {}
    }
    return;
  }
  f8 c[2] = {}; h16 y = b[l];
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    SYNC();
    UNROLL for (int j = 0; j < 2; ++j) c[j % 2] = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, tile[j][l], 0, y, 0, c[j % 2], 0, 0);
    __builtin_amdgcn_ds_atomic_barrier_arrive_rtn_b64((AS(3) long *)&empty, l % (n + k) < m);
  }
  out[l] = c[0] + c[1];
}
