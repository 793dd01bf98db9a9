// matrix_a_reuse says that the next WMMA has the same A. Keep each chain together, or clear the bit
// (ROCm/rocm-libraries PR 7877). What the hardware does with a broken promise is not established.

// DEFINE: %{build} = %hipcc --offload-arch=gfx1250 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py reuse_kept < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 16) h16; typedef VEC(float, 8) f8;
#define MMA(a, b, c, again) c = __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, again, 0)
#define T 6
KERNEL(128) reuse_rows(const h16 *tiles, f8 *out, int n) {
  f8 c[T][T] = {};
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    const h16 *t = tiles + TID % 32 + k * 1024;
    h16 b[T];
    UNROLL for (int j = 0; j < T; ++j) b[j] = t[32 * (T + j)];
    UNROLL for (int i = 0; i < T; ++i) {
      h16 a = t[32 * i];
      UNROLL for (int j = 0; j < T - 1; ++j) MMA(a, b[j], c[i][j], 1);
      MMA(a, b[T - 1], c[i][T - 1], 0);
    }
  }
  UNROLL for (int i = 0; i < T * T; ++i) out[TID + 128 * i] = c[i / T][i % T];
}
