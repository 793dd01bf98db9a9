// Shorthand for the kernels in unsafe/, which build without HIP headers.
#define KERNEL(n) extern "C" __attribute__((global, amdgpu_flat_work_group_size(n, n))) void
#define VEC(T, n) T __attribute__((ext_vector_type(n)))
#define TID __builtin_amdgcn_workitem_id_x()
#define UNROLL _Pragma("unroll")
#define AS(n) __attribute__((address_space(n)))
#define SHARED __attribute__((shared))
#define SYNC() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
typedef VEC(_Float16, 4) h4; typedef VEC(_Float16, 8) h8; typedef VEC(_Float16, 16) h16;
typedef VEC(float, 2) f2; typedef VEC(float, 4) f4; typedef VEC(float, 8) f8; typedef VEC(float, 16) f16; typedef VEC(int, 4) i4; typedef VEC(int, 8) i8;
