#include <hip/hip_runtime.h>

void multiply(float *Out, unsigned Steps);

__global__ void clear(float *Out) { *Out = 0; }

int main() {
  float *Out = nullptr;
  if (hipMalloc(&Out, 1 << 16) != hipSuccess)
    return 1;
  clear<<<1, 1>>>(Out);
  multiply(Out, 8);
  return hipDeviceSynchronize();
}
