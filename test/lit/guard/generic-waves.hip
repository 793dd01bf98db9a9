// The members of gfx11-generic have register files of two sizes. 125 registers fit as many waves as 117 in the smaller,
// but 10 instead of 12 in the larger.

// DEFINE: %{build} = %hipcc --offload-arch=gfx11-generic -S %s -o -
// RUN: %{build} | FileCheck %s
// RUN: %{build} %coexec-in-clang | FileCheck %s
// CHECK: .vgpr_count: {{(10.|11.|120)$}}

typedef _Float16 H __attribute__((ext_vector_type(16)));
typedef float F __attribute__((ext_vector_type(8)));
constexpr int N = 2;
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128))) void
tile(const H *__restrict in, F *__restrict out, int n) {
  const int t = __builtin_amdgcn_workitem_id_x();
  F sum[4 * N] = {};
  for (; n > 0; --n, in += 2048)
#pragma unroll
    for (int i = 0; i < 4 * N; ++i)
      sum[i] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(in[i / 4 * 128 + t], in[1024 + i % 4 * 128 + t], sum[i]);
#pragma unroll
  for (int i = 0; i < 4 * N; ++i)
    out[i * 128 + t] = sum[i];
}
