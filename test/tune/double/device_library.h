// What HIP's headers need of ROCm's device library for threadIdx, blockIdx,
// blockDim and gridDim. Debian's copy of that library is for an older Clang.

#pragma once

#define COEXEC_DEVICE_QUERY(Name, Builtin)                                     \
  extern "C" inline __attribute__((device, always_inline)) __SIZE_TYPE__       \
  __ockl_get_##Name(unsigned Axis) {                                           \
    return Axis == 0   ? __builtin_amdgcn_##Builtin##_x()                      \
           : Axis == 1 ? __builtin_amdgcn_##Builtin##_y()                      \
                       : __builtin_amdgcn_##Builtin##_z();                     \
  }
COEXEC_DEVICE_QUERY(local_id, workitem_id)
COEXEC_DEVICE_QUERY(group_id, workgroup_id)
COEXEC_DEVICE_QUERY(local_size, workgroup_size)
COEXEC_DEVICE_QUERY(global_size, grid_size)
#undef COEXEC_DEVICE_QUERY

extern "C" inline __attribute__((device, always_inline))
__SIZE_TYPE__ __ockl_get_num_groups(unsigned Axis) {
  return __ockl_get_global_size(Axis) / __ockl_get_local_size(Axis);
}
