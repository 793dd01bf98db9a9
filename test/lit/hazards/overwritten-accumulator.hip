// RUN: %hipcc --offload-arch=gfx1250 -S %s -o - | %python %inputs/distance_to_overwrite.py | FileCheck %s --check-prefix=STOCK
// RUN: %hipcc --offload-arch=gfx1250 -S %s -o - -fpass-plugin=%plugin -mllvm -amdgpu-sched-strategy=coexec \
// RUN:   | %python %inputs/distance_to_overwrite.py | FileCheck %s
// RUN: %hipcc --offload-arch=gfx1250 -S %s -o - -fpass-plugin=%plugin -mllvm -amdgpu-sched-strategy=coexec \
// RUN:   -mllvm -coexec-effort=fast | %python %inputs/distance_to_overwrite.py | FileCheck %s

// STOCK: unsafe
// CHECK: {{^}}safe

// gfx1250: this WMMA's result is narrower than its C operand, so C dies while the WMMA still reads it.
// Right: at least four VALU instructions (v_nop counts) stand between the WMMA and any VALU write to C.
typedef __bf16 Bf16x16 __attribute__((ext_vector_type(16)));
typedef __bf16 Bf16x8 __attribute__((ext_vector_type(8)));
typedef float Float8 __attribute__((ext_vector_type(8)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(32, 32))) void
overwritten_c(const Bf16x16 *__restrict in, const Float8 *__restrict bias, Bf16x8 *__restrict out, int n) {
  const int lane = __builtin_amdgcn_workitem_id_x();
  const Bf16x16 a = in[lane], b = in[lane + 32];
  Float8 c = bias[lane];
  for (int i = 0; i < n; ++i) {
    out[i * 32 + lane] = __builtin_amdgcn_wmma_bf16f32_16x16x32_bf16(0, a, 0, b, 0, c, 0, 0);
    c = c * c + 1.0f;
  }
}
