// Accumulators spill round a branch, and some path reloads a slot that it never stored. LLVM's AGPR rewrite would make a
// register of that slot (llvm-project 196671).

// RUN: %hipcc --offload-arch=gfx950 -S %s -o %t.s %coexec-in-clang -Werror -mllvm -verify-machineinstrs
// RUN: coexec-analyze --verify %t.s

#define KERNEL(n) extern "C" __attribute__((global, amdgpu_flat_work_group_size(n, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
typedef VEC(_Float16, 8) h8; typedef VEC(float, 16) f16;
#define MMA(a, b, c) __builtin_amdgcn_mfma_f32_32x32x16_f16(a, b, c, 0, 0, 0)
constexpr int N = 22, Q = 16;
KERNEL(256) wide_heads(const h8 *q, const int *masks, f16 *out, int n) {
  extern __attribute__((shared)) h8 lds[];
  f16 c[N] = {}; h8 x[Q];
  UNROLL for (int i = 0; i < Q; ++i) x[i] = q[TID + 256 * i];
  auto step = [&](const h8 *t) {
    f16 s = {};
    UNROLL for (int i = 0; i < Q; ++i) s = MMA(x[i], t[64 * i], s);
    h8 p;
    UNROLL for (int i = 0; i < 8; ++i) p[i] = __builtin_amdgcn_exp2f(s[i] + s[i + 8]);
    UNROLL for (int i = 0; i < N; ++i) c[i] *= s[0];
    UNROLL for (int i = 0; i < 2 * N; ++i) c[i % N] = MMA(p, t[64 * (Q + i)], c[i % N]);
  };
  _Pragma("nounroll") for (int k = 0; k < n; ++k) {
    const h8 *t = lds + TID % 64 + k % 2 * 4096;
    if (masks[k]) step(t);
    step(t + 2048);
  }
  UNROLL for (int i = 0; i < N; ++i) out[TID + 256 * i] = c[i];
}
