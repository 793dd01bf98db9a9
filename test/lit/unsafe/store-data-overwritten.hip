// A wide buffer store still reads its data in the next slot, also with an SGPR offset, where LLVM 22 pads nothing
// (llvm-project PR 197267).

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py store_data_kept < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
typedef VEC(_Float16, 4) h4; typedef VEC(float, 4) f4; typedef VEC(unsigned, 4) u4;
KERNEL(256) scale_and_store(const h4 *a, float *out, int n, int pitch, float s) {
  __attribute__((shared)) h4 lds[8192];
  auto r = __builtin_amdgcn_make_buffer_rsrc(out, 0, 0x7fffffff, 0x27000);
  h4 x[4]; f4 c[8] = {};
  UNROLL for (int i = 0; i < 4; ++i) lds[TID + 256 * i] = x[i] = a[TID + 256 * i];
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  _Pragma("nounroll") for (int k = 0; k < n; ++k)
    UNROLL for (int i = 0; i < 8; ++i) {
      f4 &d = c[i];
      UNROLL for (int j = 0; j < 2; ++j) d = __builtin_amdgcn_mfma_f32_16x16x16f16(x[j], lds[(TID + k) % 64 + 16 * (4 * i + j)], d, 0, 0, 0);
      __builtin_amdgcn_raw_buffer_store_b128((u4)(d * s), r, TID * 16, (8 * k + i) * pitch, 0);
    }
}
