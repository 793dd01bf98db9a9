// One wave writes global memory and sets a flag in LDS; the other waits, acquires and reads. The reader's own path
// has no write, but its fence must keep its global_inv.

// DEFINE: %{build} = %hipcc --offload-arch=gfx1201 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py invalidates 3 < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f8 __attribute__((ext_vector_type(8)));
#define FENCE(o) __builtin_amdgcn_fence(o, "workgroup")
#define SET(f) (FENCE(__ATOMIC_RELEASE), __scoped_atomic_store_n(&f, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP))
#define AWAIT(f) { while (!__builtin_amdgcn_readfirstlane(__scoped_atomic_load_n(&f, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP))) {} FENCE(__ATOMIC_ACQUIRE); }
extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(1, 1)))
void k(h8 *a, f8 *c, int n) {
  __attribute__((shared)) int scaled, done;
  __attribute__((shared)) f8 result[32];
  unsigned t = __builtin_amdgcn_workitem_id_x(), l = t % 32;
  scaled = done = 0;
  FENCE(__ATOMIC_RELEASE); __builtin_amdgcn_s_barrier(); FENCE(__ATOMIC_ACQUIRE);
  if (__builtin_amdgcn_readfirstlane(t) >= 32) {   // the compute wave
    AWAIT(scaled);
    f8 acc = {};
    for (int i = 0; i < n; ++i)
      for (int j = 0; j < 8; j += 2)
        acc = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a[(i * 8 + j) * 32 + l], a[(i * 8 + j + 1) * 32 + l], acc);
    result[l] = acc;
    SET(done);
    __builtin_amdgcn_endpgm();
  }
  for (int i = 0; i < n * 8; ++i) a[i * 32 + l] *= 2;   // the I/O wave
  SET(scaled);
  AWAIT(done);
  c[l] = result[l];
}
