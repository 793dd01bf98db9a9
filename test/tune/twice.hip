// The kernel that the double of HIP pretends to run. The loop is for the model.

extern "C" __attribute__((device, used)) char Script[72] = "script:";

using Sums = float __attribute__((ext_vector_type(4)));

__attribute__((global, amdgpu_flat_work_group_size(1, 256))) void
twice(const float *In, float *Out, unsigned Count) {
  Sums Total = {};
  for (unsigned I = 0; I < Count; ++I)
    Total = __builtin_amdgcn_mfma_f32_16x16x4f32(In[I], 2, Total, 0, 0, 0);
  Out[__builtin_amdgcn_workitem_id_x()] = Total[0];
}
