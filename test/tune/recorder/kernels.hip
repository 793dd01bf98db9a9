// The kernels that test_record.py's programs launch.

#include <hip/hip_runtime.h>

__device__ int Bias = 3;
__constant__ int Scale = 1;
__managed__ int Tally = 7;

__device__ __forceinline__ int multiplied(int Value) {
  using Sums = float __attribute__((ext_vector_type(4)));
  return __builtin_bit_cast(
      int, __builtin_amdgcn_mfma_f32_16x16x4f32(
               __builtin_bit_cast(float, Value), 2, Sums{}, 0, 0, 0)[0]);
}

extern "C" __global__ void update(int *Data, int Amount) {
  Data[threadIdx.x] =
      multiplied(Data[threadIdx.x]) + Amount * Scale + Bias + Tally;
}

extern "C" __global__ void fill(int *Data, int Value) {
  Data[threadIdx.x] = Value;
}

struct __attribute__((packed)) Operands {
  char Tag;
  int ***Tables;
  const int *End;
};

extern "C" __global__ void gather(Operands From, const int *In, int *Out) {
  Out[threadIdx.x] = multiplied(From.Tables[0][1][threadIdx.x]) +
                     In[threadIdx.x] + From.End[-1];
}

__device__ __noinline__ int apart(int Value) { return multiplied(Value); }

extern "C" __global__ void delegate(int *Data) {
  Data[threadIdx.x] = apart(Data[threadIdx.x]);
}
