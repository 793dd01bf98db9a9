// Each load's address comes to count by itself, in place of a counter and an addition.

// RUN: %hipcc --offload-arch=gfx950 -S -emit-llvm -o %t.ll %s
// DEFINE: %{compile} = %coexec -mcpu=gfx950 %remarks %t.ll -o %t.s
// RUN: %{compile} 2>&1 | FileCheck %s
// CHECK: chose {{.*}}, simplifying addresses
// CHECK: took 4 vector instructions out of loops

// RUN: %{compile} -coexec-keep-loops 2>&1 | FileCheck %s --check-prefix=KEPT
// KEPT: chose
// KEPT-NOT: out of loops

typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(1, 1))) void
rows(half8 *in, float4 *out, int n, int stride) {
  const unsigned t = __builtin_amdgcn_workitem_id_x();
  const auto matrix = __builtin_amdgcn_make_buffer_rsrc(in, 0, 0x7ffffffe, 0);
  float4 sum[16] = {};
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    half8 a[4];
    for (int i = 0; i < 4; ++i) {
      const unsigned offset = ((t / 4 + 64 * i) % n * stride + t % 4 * 8 + 32 * k) * 2;
      a[i] = __builtin_bit_cast(half8, __builtin_amdgcn_raw_buffer_load_b128(matrix, offset, 0, 0));
    }
    for (int i = 0; i < 16; ++i)
      sum[i] = __builtin_amdgcn_mfma_f32_16x16x32_f16(a[i / 4], a[i % 4], sum[i], 0, 0, 0);
  }
  for (int i = 0; i < 16; ++i)
    out[256 * i + t] = sum[i];
}
