// A load into LDS can overtake a read of the tile that it refills. Stock's code happens to wait first.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py finished_before ds_read 'buffer_load.* lds' < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
KERNEL(64) k(const h8 *a, const h8 *b, f16 *c, int n) {
  SHARED h8 tile[64];
  unsigned l = TID; f16 acc = {}; h8 y = b[l];
  auto r = __builtin_amdgcn_make_buffer_rsrc((void *)a, 0, 0x7fffffff, 0x27000);
  _Pragma("nounroll") for (int i = 0; i < n; ++i) {
    __builtin_amdgcn_s_waitcnt(0x0f70);
    acc = __builtin_amdgcn_mfma_f32_32x32x16_f16(tile[l], y, acc, 0, 0, 0);
    __builtin_amdgcn_raw_ptr_buffer_load_lds(r, (AS(3) void *)tile, 16, (l+i) % n * 16, 0, 0, 0);
  }
  c[l] = acc;
}
