// Copies fill the upper half of dynamic LDS while products read the lower. An order that waits for the copies costs
// nothing among many waves, but slows a few. From llvm-project 186400 and iree-org/wave 534.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s
// RUN: %{build} -o %t.stock.s
// RUN: %{build} -o %t.s %coexec-in-clang -Rpass-analysis=coexec 2>&1 | FileCheck %s
// RUN: %python %inputs/loses_nowhere.py %t.stock.s %t.s 4096 24576 32768 40960 65536 131072
// CHECK: rejected {{.*}}: at an occupancy of {{[0-9]}}, which the launch may have, under {{.*}} memory a loop takes

// A launch that is stated is the only one that counts.
// RUN: %{build} -o %t.s %coexec-in-clang -mllvm -coexec-dynamic-lds=4096 -Rpass=coexec -Rpass-analysis=coexec 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STATED --implicit-check-not='which the launch may have'
// STATED: chose {{.*}}-RA

#define KERNEL(n) extern "C" __attribute__((global, amdgpu_flat_work_group_size(n, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
typedef VEC(_Float16, 8) h8; typedef VEC(float, 4) f4; typedef __attribute__((address_space(3))) h8 *local;
KERNEL(256) expert_gemm(h8 *const *experts, const int *route, f4 *out, int n) {
  extern __attribute__((shared)) h8 lds[];
  f4 c[8] = {};
  auto from = __builtin_amdgcn_make_buffer_rsrc(experts[route[0]], 0, 0x7ffffffe, 0x27000);
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    UNROLL for (int i = 0; i < 4; ++i) __builtin_amdgcn_raw_ptr_buffer_load_lds(from, (local)lds + 4096 + TID / 64 * 64 + 256 * i, 16, TID * 16, 4096 * (8 * k + i), 0, 0);
    UNROLL for (int i = 0; i < 16; ++i) c[i % 8] = __builtin_amdgcn_mfma_f32_16x16x32_f16(lds[TID % 64 + 64 * (i / 8)], lds[TID % 64 + 128 + 64 * (i % 8)], c[i % 8], 0, 0, 0);
    __builtin_amdgcn_s_barrier();
  }
  __builtin_amdgcn_s_waitcnt(0x70), __builtin_amdgcn_s_barrier();
  UNROLL for (int i = 0; i < 8; ++i) out[TID + 256 * i] = c[i];
}
