// Thread 0 spins on a flag, all synchronise, and all read the tile through const __restrict__. Strictly that breaks
// restrict's promise, but it is how communication is overlapped with a GEMM, and stock keeps the order.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py load_after_barrier < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f16 __attribute__((ext_vector_type(16)));
#include "../Inputs/kernel.inc"
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(1, 1)))
void k(const h8 *__restrict__ a, const h8 *__restrict__ w, int *ready, f16 *__restrict__ c, int n) {
  __attribute__((shared)) h8 b[1024];
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f16 acc = {};
  for (int i = 0; i < n; ++i) {
    if (t == 0)                                    // another GPU or kernel fills tile i, then sets ready[i]
      while (!__scoped_atomic_load_n(ready + i, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_SYSTEM)) {}
    for (int j = 0; j < 4; ++j) b[j * 256 + t] = w[(i * 4 + j) * 256 + t];
    SYNC();
    h8 x = a[i * 256 + t];
    for (int j = 0; j < 4; ++j)
      acc = __builtin_amdgcn_mfma_f32_32x32x16_f16(x, b[j * 256 + (t ^ 65)], acc, 0, 0, 0);
    SYNC();
  }
  c[t] = acc;
}
