// A scalar load that the allocator repeats at the top of the block between two sides of a divergent branch hides that
// block's restore of EXEC, so a vector spill goes above it (llvm-project 222368). The allocator's choices depend on
// every number below.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py lanes_restored_first < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

// Without the repair the fault is there, and costs the plan that has it.
// RUN: %if !llvm-23 %{ %{build} %coexec-in-clang -mllvm -coexec-skip-repairs=prologues -Rpass-analysis=coexec 2>&1 \
// RUN:   | grep 'the verifier rejects it, since .SCRATCH_STORE.* leaves out the lanes' %}

// The proof sees it too, from what the lanes hold.
// DEFINE: %{unguarded} = %hipcc --offload-arch=gfx950 -S -emit-llvm -o - %s | %unguarded -mcpu=gfx950 -o %t.s
// RUN: %{unguarded}
// RUN: %if !llvm-23 %{ %{unguarded} -coexec-skip-repairs=prologues -test-miscompile=none -test-allow-unproven 2>&1 | grep 'not proven' %}

#define KERNEL(n) extern "C" __attribute__((global, amdgpu_flat_work_group_size(n, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
#define INLINE __attribute__((device, always_inline)) inline void
#define MMA(a, b, c) __builtin_amdgcn_mfma_f32_16x16x32_f16(a, b, c, 0, 0, 0)
typedef VEC(_Float16, 8) frag; typedef VEC(float, 4) tile;
typedef const int __attribute__((address_space(4))) *table;
constexpr int R = 16, S = 112, C = 12;
struct Weights { int w[S]; };
template <int N, int A> INLINE mix(int *r, int *s) { UNROLL for (int i = 0; i < N; ++i) r[i % R] = (r[i % R] ^ s[(A + i) % S]) + r[(i + 1) % R]; }
template <int N> INLINE filter(int *r, table t) { UNROLL for (int i = 0; i < N; ++i) r[i % R] = (r[i % R] ^ t[i]) + t[N - 1 - i]; }
template <int N> INLINE centre(int *r, int *from) {
  int x[N], sum = 0;
  UNROLL for (int i = 0; i < N; ++i) sum += x[i] = from[TID * N + i];
  UNROLL for (int i = 0; i < N; ++i) r[i % R] += x[i] ^ sum;
}
KERNEL(1024) __attribute__((amdgpu_num_sgpr(48))) phases(Weights p, const frag *in, table taps, int *rest, tile *out, int n) {
  extern __attribute__((shared)) frag lds[];
  tile c[C]; int r[R], s[S], kind = rest[TID], step = 0;
  UNROLL for (int i = 0; i < C; ++i) c[i] = out[TID * C + i];
  UNROLL for (int i = 0; i < R; ++i) r[i] = rest[TID * R + i + 1024];
  UNROLL for (int i = 0; i < S; ++i) s[i] = taps[4096 + 37 * i];
  _Pragma("nounroll") for (int k = 0; k < n; ++k, step += 1024) {
    UNROLL for (int i = 0; i < C; ++i) c[i] = MMA(in[TID + step], lds[TID % 64 + 64 * i + k % 2 * 4096], c[i]);
  }
  mix<32, 23>(r, s);
  if (kind & 2) {
    filter<8>(r, taps + 768 + step);
    mix<48, 39>(r, s);
    centre<24>(r, rest + 8192 + step);
  } else {
    filter<32>(r, taps + 128 + step);
    centre<96>(r, rest + 0 + step);
    mix<24, 7>(r, s);
  }
  filter<32>(r, taps + 704 + step);
  UNROLL for (int i = 0; i < C; ++i) out[TID * C + i] = c[i];
  UNROLL for (int i = 0; i < S; ++i) rest[TID * S + i] = r[i % R] ^ s[i];
  rest[-1] = taps[r[1]];
}
