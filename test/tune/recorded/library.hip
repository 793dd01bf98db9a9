// A part of the program that the project does not compile.

#include "kernels.h"

__global__ void __launch_bounds__(Lanes) foreign(const float *In, Sums *Out) {
  Out[threadIdx.x] = multiply(In, In, 1);
}

void launchLibraryKernel(const float *In, Sums *Out) {
  foreign<<<1, Lanes>>>(In, Out);
}
