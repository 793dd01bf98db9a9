// A noinline function that takes more registers makes its caller spill.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py no_scratch < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

constexpr int WG = 512, W = 2, K = 35;
typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f4 __attribute__((ext_vector_type(4)));
#define L __attribute__((address_space(3)))
#include "../Inputs/kernel.inc"
static __attribute__((device, noinline)) f4 product(const h8 *a, L h8 *tile, unsigned t, int n) {
  f4 acc[4] = {};
  for (int i = 0; i < n; ++i) {
    h8 g = a[i * 256 + t];
    SYNC(); tile[t] = g; SYNC();
    for (int j = 0; j < 8; ++j)
      acc[j % 4] = __builtin_amdgcn_mfma_f32_16x16x32_f16(tile[(t ^ 65) + j * 64], tile[(t ^ 33) + j * 32], acc[j % 4], 0, 0, 0);
  }
  return acc[0] + acc[1] + acc[2] + acc[3];
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(WG, WG), amdgpu_waves_per_eu(W, W)))
void k(const h8 *a, f4 *c, int n) {
  extern __attribute__((shared)) h8 tile[];
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f4 kept[K];
  for (int j = 0; j < K; ++j) kept[j] = ((volatile f4 *)c)[j * WG + t];
  f4 p = product(a, (L h8 *)tile, t, n);
  for (int j = 0; j < K; ++j) c[j * WG + t] = kept[j] * p;
}
