// gfx1250: iterative-minreg is much the fastest here, but parts the WMMAs that announce and reuse an operand.
typedef _Float16 H __attribute__((ext_vector_type(16)));
typedef float F __attribute__((ext_vector_type(8)));
template <bool Again> __attribute__((device, always_inline)) F mul(H a, H b, F c) {
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(0, a, 0, b, 0, c, Again, 0);
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128), amdgpu_waves_per_eu(1, 2))) void
rows(const H *__restrict in, F *__restrict out, int n) {
  const int t = __builtin_amdgcn_workitem_id_x();
  asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0"); // Opaque, so CoExec works after allocation only.
  constexpr int Rows = 5, Columns = 6;
  F sum[Rows * Columns] = {};
  for (; n > 0; --n, in += 2048) {
#pragma unroll
    for (int i = 0; i < Rows * Columns; ++i) {
      const H a = in[i / Columns * 128 + t], b = in[1024 + i % Columns * 128 + t];
      sum[i] = (i + 1) % Columns ? mul<true>(a, b, sum[i]) : mul<false>(a, b, sum[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < Rows * Columns; ++i)
    out[i * 128 + t] = sum[i];
}
