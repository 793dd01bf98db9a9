// Kernels with no loop are judged from entry to exit. Memory bounds the first, a partition of decode attention.

// DEFINE: %{launch} = coexec-cc --verbose clang -x hip -O3 -nogpuinc -nogpulib --offload-device-only \
// DEFINE:   --offload-arch=gfx942 -c %s -o %t
// RUN: %{launch} -DDECODE 2>&1 | FileCheck %s --check-prefix=TIE
// TIE: kept the compiler's code: ours is not clearly faster under the model, with a modelled gain of 1.00 for the whole
// RUN: %{launch} 2>&1 | FileCheck %s --check-prefix=WINS
// WINS: took CoExec's code: it has a modelled gain of 1.{{[1-9].}} for the whole kernel

#define KERNEL(n) extern "C" __attribute__((global, amdgpu_flat_work_group_size(1, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
#define SYNC() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
typedef VEC(_Float16, 4) h4;
typedef VEC(_Float16, 8) h8;
typedef VEC(float, 4) f4;
typedef VEC(float, 16) f16;
#ifdef DECODE
KERNEL(256) decode(const h8 *q, const h8 *keys, const h8 *values, const int *pages, f4 *out) {
  __attribute__((shared)) h4 weights[4 * 256];
  f4 s[4] = {}, o[2] = {};
  UNROLL for (int t = 0; t < 4; ++t)
    UNROLL for (int d = 0; d < 4; ++d) {
      h8 k = keys[pages[TID / 64 * 4 + t] * 256 + 64 * d + TID % 64], x = q[64 * d + TID % 64];
      s[t] = __builtin_amdgcn_mfma_f32_16x16x16f16(k.lo, x.lo, s[t], 0, 0, 0);
      s[t] = __builtin_amdgcn_mfma_f32_16x16x16f16(k.hi, x.hi, s[t], 0, 0, 0);
    }
  UNROLL for (int t = 0; t < 4; ++t) {
    UNROLL for (int i = 0; i < 4; ++i) s[t][i] = __builtin_amdgcn_exp2f(s[t][i] * 0.125f);
    weights[256 * t + TID] = __builtin_convertvector(s[t], h4);
  }
  SYNC();
  UNROLL for (int t = 0; t < 8; ++t)
    UNROLL for (int d = 0; d < 2; ++d) {
      h8 v = values[pages[16 + t] * 512 + 256 * d + TID];
      o[d] = __builtin_amdgcn_mfma_f32_16x16x16f16(v.lo, weights[128 * t + TID % 64], o[d], 0, 0, 0);
      o[d] = __builtin_amdgcn_mfma_f32_16x16x16f16(v.hi, weights[128 * t + 64 + TID % 64], o[d], 0, 0, 0);
    }
  out[TID] = o[0], out[256 + TID] = o[1];
}
#else
KERNEL(256) layers(const h4 *x, f4 *out) {
  __attribute__((shared)) h4 weights[7168];
  weights[TID] = x[TID];
  SYNC();
  f4 sums[4] = {};
  float total = 0;
  UNROLL for (int i = 0; i < 96; ++i) {
    sums[i % 4] = __builtin_amdgcn_mfma_f32_16x16x16f16(weights[TID + 64 * i], weights[TID], sums[i % 4], 0, 0, 0);
    total += __builtin_amdgcn_exp2f(sums[i % 4][0]);
  }
  out[TID] = (sums[0] + sums[1] + sums[2] + sums[3]) * total;
}
#endif
