// A staged GEMM whose tiles are in dynamic LDS. The launcher judges it with the size that the scheduler had, wherever
// that is stated, and asks for the size if it is not.

// DEFINE: %{clang} = clang -x hip -O3 -nogpuinc -nogpulib --offload-device-only --offload-arch=gfx942 -c %s -o %t
// RUN: coexec-cc --verbose -coexec-dynamic-lds=32768 %{clang} 2>&1 | FileCheck %s
// RUN: coexec-cc --verbose %{clang} -DMARK 2>&1 | FileCheck %s
// RUN: coexec-cc --verbose -coexec-dynamic-lds=0 %{clang} -DMARK 2>&1 | FileCheck %s
// CHECK: took CoExec's code: it has a modelled gain of 1.{{[1-9].}} for the whole kernel; the proof holds{{$}}

// RUN: coexec-cc --verbose %{clang} 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: coexec-cc: {{.*}}'staged' has dynamic LDS of unknown size, so state it with -coexec-dynamic-lds

#define KERNEL(n) __attribute__((global, amdgpu_flat_work_group_size(1, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
#define SYNC() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
typedef VEC(_Float16, 4) h4;
typedef VEC(_Float16, 8) h8;
typedef VEC(float, 4) f4;
typedef VEC(float, 16) f16;
extern "C"
#ifdef MARK
__attribute__((annotate("coexec-dynamic-lds=32768")))
#endif
KERNEL(256) staged(const h8 *a, const h8 *b, f4 *out, int n) {
  extern __attribute__((shared)) h8 tile[];
  f4 c[16] = {};
  for (int k = 0; k < n; ++k) {
    SYNC();
    UNROLL for (int i = 0; i < 4; ++i) tile[TID + 256 * i] = a[TID + 256 * (4 * k + i)], tile[1024 + TID + 256 * i] = b[TID + 256 * (4 * k + i)];
    SYNC();
    UNROLL for (int s = 0; s < 2; ++s)
      UNROLL for (int i = 0; i < 16; ++i) {
        h8 x = tile[TID % 128 + 128 * (4 * s + i / 4)], y = tile[1024 + TID % 64 + TID / 128 * 64 + 128 * (4 * s + i % 4)];
        c[i] = __builtin_amdgcn_mfma_f32_16x16x16f16(x.lo, y.lo, c[i], 0, 0, 0);
        c[i] = __builtin_amdgcn_mfma_f32_16x16x16f16(x.hi, y.hi, c[i], 0, 0, 0);
      }
  }
  UNROLL for (int i = 0; i < 16; ++i) out[TID + 256 * i] = c[i];
}
