// Only the MFMAs drain the LDS reads before the fence-free barrier. If they move past it, the reads are still in
// flight while other waves refill the buffer (AMD-AGI/Primus-Turbo PR 308).

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py drained_at_barrier < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 8) h8; typedef VEC(float, 4) f4;
KERNEL(256) ring(h8 *a, f4 *out, int n) {
  __attribute__((shared)) h8 tile[2][2048];
  f4 c[4][4] = {};
  auto r = __builtin_amdgcn_make_buffer_rsrc(a, 0, 0x7fffffff, 0x27000);
  const int wave = __builtin_amdgcn_readfirstlane(TID / 64);
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    __builtin_amdgcn_s_waitcnt(0x0f70); // vmcnt(0)
    __builtin_amdgcn_s_barrier();
    UNROLL for (int i = 0; i < 4; ++i)
      __builtin_amdgcn_raw_ptr_buffer_load_lds(r, (AS(3) void *)(tile[~k & 1] + 256 * i + 64 * wave), 16, 16 * TID, 4096 * (4 * k + i), 0, 0);
    const h8 *t = tile[k & 1] + TID % 64;
    UNROLL for (int i = 0; i < 32; ++i)
      c[i / 4 % 4][i % 4] = __builtin_amdgcn_mfma_f32_16x16x32_f16(t[64 * (i / 4)], t[64 * (8 + i / 16 * 4 + i % 4)], c[i / 4 % 4][i % 4], 0, 0, 0);
  }
  UNROLL for (int i = 0; i < 16; ++i) out[TID + 256 * i] = c[i / 4][i % 4];
}
