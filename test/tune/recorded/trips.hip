// A program whose matrix loops get their trip counts in different ways.

#include "kernels.h"

struct Problem {
  Sums *Out;
  unsigned Depth, Tile;
};

__global__ void __launch_bounds__(Lanes) member(const float *In, Problem P) {
  P.Out[threadIdx.x] = multiply(In, In, P.Depth / P.Tile);
}

/// The outer loop's count is not the one that the judge asks for.
__global__ void __launch_bounds__(Lanes)
    nested(const float *In, Sums *Out, unsigned Rows, unsigned Steps) {
  for (unsigned Row = 0; Row < Rows; ++Row)
    Out[threadIdx.x] = multiply(In + Row, In, Steps, Out[threadIdx.x]);
}

/// No launch reaches its second loop.
__global__ void __launch_bounds__(Lanes)
    branching(const float *In, Sums *Out, unsigned Steps, unsigned Rest) {
  Out[threadIdx.x] = multiply(In + 1, In, Rest, multiply(In, In, Steps));
}

__global__ void __launch_bounds__(Lanes)
    optional(const float *In, Sums *Out, const float *Bias, unsigned Steps) {
  Out[threadIdx.x] =
      Bias ? multiply(Bias, In, 2 * Steps) : multiply(In + 1, In, Steps) + 1;
}

__global__ void __launch_bounds__(Lanes)
    empty(const float *In, Sums *Out, unsigned Steps) {
  Out[threadIdx.x] = multiply(In, In, Steps);
}

/// One of its counts is in memory.
__global__ void __launch_bounds__(Lanes)
    loaded(const float *In, Sums *Out, unsigned Steps) {
  Out[threadIdx.x] = multiply(In + 1, In, In[0], multiply(In, In, Steps));
}

int main() {
  float *In = nullptr;
  Sums *Out = nullptr;
  constexpr size_t Bytes = 128 * Lanes * sizeof(float);
  if (hipMalloc(&In, Bytes) || hipMemset(In, 0, Bytes) ||
      hipMalloc(&Out, Lanes * sizeof(Sums)))
    return 1;
  member<<<1, Lanes>>>(In, {Out, 6400, 64});
  nested<<<1, Lanes>>>(In, Out, 2, 3);
  nested<<<1, Lanes>>>(In, Out, 2, 5);
  branching<<<1, Lanes>>>(In, Out, 7, 0);
  optional<<<1, Lanes>>>(In, Out, nullptr, 6);
  optional<<<1, Lanes>>>(In, Out, In, 4);
  empty<<<1, Lanes>>>(In, Out, 0);
  loaded<<<1, Lanes>>>(In, Out, 7);
  return hipDeviceSynchronize();
}
