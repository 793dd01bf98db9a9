// The hardware drops an s_set_vgpr_msb that directly follows a write of MODE (llvm-project PR 184904).

// DEFINE: %{build} = %hipcc --offload-arch=gfx1250 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py bank_switch_kept < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

// Stock has the fault too, and the verifier finds it there.
// RUN: %if !llvm-23 %{ %{build} && %{rule} | grep broken && not coexec-analyze --verify %t.s | grep 'error: .*bank]' %}

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 16) h16; typedef VEC(float, 8) f8; typedef VEC(_Float16, 8) h8;
KERNEL(128) saturating_epilogue(const h16 *a, const h16 *b, h8 *out, int n) {
  f8 c[6][6] = {};
  _Pragma("nounroll") for (int k = 0; k < n; ++k)
    UNROLL for (int i = 0; i < 36; ++i)
      c[i / 6][i % 6] = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a[TID + 128 * (6 * k + i / 6)], 0, b[TID + 128 * (6 * k + i % 6)], 0, c[i / 6][i % 6], 0, 0);
  UNROLL for (int i = 0; i < 36; ++i) {
    __builtin_amdgcn_s_setreg(1 | 23 << 6, i & 1); // MODE bit 23: saturate half overflow.
    out[TID + 128 * i] = __builtin_convertvector(c[i / 6][i % 6], h8);
  }
}
