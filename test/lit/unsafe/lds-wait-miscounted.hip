// LLVM 22 counts global_load_lds in lgkmcnt and the hardware does not (llvm-project PR 179305). With such a load
// between LDS reads and their uses, the wait is too lax and an MFMA reads registers that have not landed.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py reads_landed < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

constexpr int N = 4, M = 4, W = 2;
typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f4 __attribute__((ext_vector_type(4)));
#define G __attribute__((address_space(1)))
#define L __attribute__((address_space(3)))
#include "../Inputs/kernel.inc"
__attribute__((device, always_inline)) inline
void step(const h8 *src, h8 *next, const h8 *cur, f4 (&acc)[M][M], unsigned t) {
  unsigned w = __builtin_amdgcn_readfirstlane(t & ~63);
  for (int j = 0; j < N; ++j)
    __builtin_amdgcn_global_load_lds((G void *)(src + j * 256 + t), (L void *)(next + j * 256 + w), 16, 0, 0);
  for (int j = 0; j < N; ++j)
    for (int x = 0; x < M; ++x)
      for (int y = 0; y < M; ++y)
        acc[x][y] = __builtin_amdgcn_mfma_f32_16x16x32_f16(cur[j * 256 + x * 32 + t % 32], cur[j * 256 + 128 + y * 32 + t / 8], acc[x][y], 0, 0, 0);
  SYNC();
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(W, W)))
void k(const h8 *a, f4 *c, int n) {
  __attribute__((shared)) h8 ping[N * 256], pong[N * 256];
  unsigned t = __builtin_amdgcn_workitem_id_x();
  f4 acc[M][M] = {};
  for (int j = 0; j < N; ++j) ping[j * 256 + t] = a[j * 256 + t];
  SYNC();
  for (int i = 1; i < n; i += 2) {
    step(a + i * N * 256, pong, ping, acc, t);
    step(a + (i + 1) * N * 256, ping, pong, acc, t);
  }
  for (int j = 0; j < M * M; ++j) c[j * 256 + t] = acc[j / M][j % M];
}
