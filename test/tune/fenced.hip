// gfx950: this is much faster if its sched_barriers are ignored.
typedef _Float16 H __attribute__((ext_vector_type(8)));
typedef float F __attribute__((ext_vector_type(16)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256))) void
fenced(const H *__restrict in, F *__restrict out, int n) {
  const int t = __builtin_amdgcn_workitem_id_x();
  __attribute__((shared)) char wholeLds[100000]; // One workgroup on a CU.
  ((volatile char *)wholeLds)[t] = 0;
  const H a = in[t], b = in[t + 256];
  F sum[4] = {out[t + 1], out[t + 2], out[t + 3], out[t + 4]}, other = out[t];
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < 4; ++i)
      sum[i] = __builtin_amdgcn_mfma_f32_32x32x16_f16(a, b, sum[i], 0, 0, 0);
    __builtin_amdgcn_sched_barrier(0);
    for (int i = 0; i < 16; ++i)
      other[i] = __builtin_amdgcn_exp2f(other[i]);
    __builtin_amdgcn_sched_barrier(0);
  }
  for (int i = 0; i < 4; ++i)
    out[t + 256 * i] = sum[i] + other;
}
