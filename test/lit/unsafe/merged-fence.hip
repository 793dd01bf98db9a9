// The else-branch's barrier is rightly narrowed to LDS. Branch folding then merges it with the other branch's whole
// barrier and keeps the narrowed fence, so the store to ws is not waited for.

// DEFINE: %{build} = %hipcc --offload-arch=gfx1201 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py store_awaited < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f8 __attribute__((ext_vector_type(8)));
#include "../Inputs/kernel.inc"
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(2, 2)))
void k(const h8 *a, h8 *ws, f8 *c, int n, int rescale) {
  __attribute__((shared)) h8 tile[256];
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f8 acc = {};
  if (rescale) {
    if (!ws) __builtin_trap();                     // assert(ws)
    tile[t] = a[t] * 2;
    ws[t] *= 2;
    SYNC();
  } else {
    tile[t] = a[t];
    SYNC();
  }
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < 4; ++j)
      acc = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(tile[(t + i + j) % 256], ws[(i * 4 + j) * 256 + (t ^ 255)], acc);
  SYNC();
  c[t] = acc;
}
