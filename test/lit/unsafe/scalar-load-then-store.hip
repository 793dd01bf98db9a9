// A store can overtake a scalar load of the same address. Stock's code happens to wait first (LLVM issue 203610).

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py finished_before 's_load_dword .*0x50' global_store < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
// One wave. state[i + 20] is read before it is overwritten.
KERNEL(64) k(const h8 *a, float *state, f4 *out, int i, float s) {
  float old = state[i + 20];
  h8 x = a[TID]; f4 c = {old, old, old, old};
  UNROLL for (int j = 0; j < 6; ++j) c = __builtin_amdgcn_mfma_f32_16x16x32_f16(x, a[TID + 64 * j], c, 0, 0, 0);
  state[TID] = s + TID;
  out[TID] = c;
}
