// This code also runs on gfx950, so it needs that GPU's longer distances (review of llvm-project PR 126132).

// DEFINE: %{build} = %hipcc --offload-arch=gfx9-4-generic -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py result_distance 12 < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

// Stock has the fault too, and the verifier finds it there.
// RUN: %if !llvm-23 %{ %{build} && %{rule} | grep broken && not coexec-analyze --verify %t.s | grep 'error: .*matrix_hazard]' %}

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 4) h4; typedef VEC(float, 16) f16;
KERNEL(256) one_binary(const h4 *a, const h4 *b, f16 *out) {
  f16 d = __builtin_amdgcn_mfma_f32_32x32x8f16(a[TID], b[TID], f16{}, 0, 0, 0);
  out[TID] = d * d;
}
