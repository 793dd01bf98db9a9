#ifdef WITH_RUNTIME
#include <hip/hip_runtime.h>
#endif

#define KERNEL __attribute__((global, amdgpu_flat_work_group_size(1, 256), amdgpu_waves_per_eu(1, 1))) void

using Factor = _Float16 __attribute__((ext_vector_type(4)));
using Sum = float __attribute__((ext_vector_type(4)));
