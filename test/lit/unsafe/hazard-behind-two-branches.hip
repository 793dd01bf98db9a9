// The loop ends in s_cbranch and s_branch. Only one of them runs on the back edge, so only one is a wait state.

// DEFINE: %{build} = %hipcc --offload-arch=gfx942 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py result_distance 11 < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

// Stock has the fault too, and the verifier finds it there.
// RUN: %if !llvm-23 %{ %{build} && %{rule} | grep broken && not coexec-analyze --verify %t.s | grep 'error: .*matrix_hazard]' %}

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 4) h4; typedef VEC(float, 16) f16;
KERNEL(256) decay(const h4 *a, f16 *out, int n, float g) {
  h4 x = a[TID]; f16 c = {};
  _Pragma("nounroll") for (int k = 0; k < n; ++k) c = __builtin_amdgcn_mfma_f32_32x32x8f16(x, x, c * g, 0, 0, 0);
  out[TID] = c;
}
