// What the tests of small gfx942 kernels share.

#define KERNEL                                                                 \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64))) void
using Half4 = _Float16 __attribute__((ext_vector_type(4)));
using Float4 = float __attribute__((ext_vector_type(4)));
#define MULTIPLY(A, C) __builtin_amdgcn_mfma_f32_16x16x16f16(A, A, C, 0, 0, 0)
#define LANE __builtin_amdgcn_workitem_id_x()
#define GROUP                                                                  \
  extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256)))
#define SYNC(...)                                                              \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE,                                    \
                          "workgroup" __VA_OPT__(, ) __VA_ARGS__),             \
   __builtin_amdgcn_s_barrier(),                                               \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE,                                    \
                          "workgroup" __VA_OPT__(, ) __VA_ARGS__))
