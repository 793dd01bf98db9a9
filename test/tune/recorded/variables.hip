// A program whose kernels depend on static variables.

#include "kernels.h"

// The double reads it, for a candidate's speed.
extern "C" __attribute__((device, used)) char Script[72] = "script:";

static __constant__ unsigned Steps;
/// The host never names it, and so cannot read it.
static __device__ unsigned Visits;
__device__ Sums Results[Lanes];

// Under -fgpu-rdc, Clang needs the host's use of Steps before a kernel's.
static hipError_t setSteps(unsigned Count) {
  return hipMemcpyToSymbol(HIP_SYMBOL(Steps), &Count, sizeof Count);
}

/// If Steps is 0, it still writes, but a wrong factor makes no difference.
__global__ void __launch_bounds__(Lanes) stepping(const float *In, Sums *Out) {
  Out[threadIdx.x] = multiply(In, In, Steps) + 1;
}

__global__ void __launch_bounds__(Lanes) counting(const float *In, Sums *Out) {
  Out[threadIdx.x] = multiply(In, In, 1) + Visits;
  Visits = 1;
}

/// Its only arguments are hidden ones.
__global__ void __launch_bounds__(Lanes) bare() {
  const float Factor = __builtin_amdgcn_workgroup_size_x();
  Results[threadIdx.x] =
      __builtin_amdgcn_mfma_f32_16x16x4f32(Factor, Factor, Sums{}, 0, 0, 0);
}

/// With an argument, there are no steps.
int main(int Count, char **) {
  float Values[2 * Lanes], *In = nullptr;
  for (float &Value : Values)
    Value = 3;
  Sums *Out = nullptr;
  if (setSteps(Count > 1 ? 0 : 2) || hipMalloc(&In, sizeof Values) ||
      hipMemcpy(In, Values, sizeof Values, hipMemcpyHostToDevice) ||
      hipMalloc(&Out, Lanes * sizeof(Sums)))
    return 1;
  stepping<<<1, Lanes>>>(In, Out);
  counting<<<1, Lanes>>>(In, Out);
  bare<<<1, Lanes>>>();
  return hipDeviceSynchronize();
}
