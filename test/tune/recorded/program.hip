// A program whose launches no launch file could describe. It prints a checksum
// of all that they compute.

#include "kernels.h"
#include <cstdio>
#include <cstdlib>
#include <vector>

// The double reads it, for a candidate's speed.
extern "C" __attribute__((device, used)) char Script[72] = "script:";

__constant__ unsigned Stride;

struct Problem {
  const float *A;
  Sums *Out;
};

/// Its buffers are reached only through a table of pointers.
__global__ void __launch_bounds__(256)
    batched(const Problem *Table, unsigned Steps) {
  extern __shared__ float Staged[];
  const Problem Own = Table[blockIdx.x];
  Staged[threadIdx.x] = Own.A[threadIdx.x];
  Own.Out[threadIdx.x] = multiply(Own.A, Staged, Steps);
}

/// The host points Seen into Out, so it reads back what it has just written.
__global__ void __launch_bounds__(Lanes)
    aliased(const float *In, Sums *Out, const float *Seen) {
  Out[Lanes + threadIdx.x] = multiply(In, In, 1);
  Out[threadIdx.x] = multiply(In, Seen, 2);
}

/// Run on its own results, it reads far outside In. So does a run in which
/// Stride has not been restored.
__global__ void __launch_bounds__(Lanes)
    advance(const float *In, Sums *State, unsigned *Cursor) {
  const size_t Start = size_t{Cursor[threadIdx.x] + Stride - 7} << 26;
  State[threadIdx.x] = multiply(In + Start, In, 2, State[threadIdx.x]);
  Cursor[threadIdx.x] += 1;
}

/// Ticket depends on the order of the workgroups, and Out does not.
__global__ void __launch_bounds__(Lanes)
    racing(const float *In, Sums *Out, unsigned *Next, unsigned *Ticket) {
  Out[blockIdx.x * Lanes + threadIdx.x] = multiply(In, In, 1);
  if (threadIdx.x == 0)
    Ticket[blockIdx.x] = atomicAdd(Next, 1);
}

__global__ void __launch_bounds__(Lanes) idle(const float *In, Sums *Out) {
  Out[threadIdx.x] = multiply(In, In, 3);
}

namespace {

void check(hipError_t Status) {
  if (Status != hipSuccess) {
    std::fprintf(stderr, "%s\n", hipGetErrorName(Status));
    std::exit(1);
  }
}

template <typename T> T *toDevice(const std::vector<T> &Values) {
  T *Copy = nullptr;
  check(hipMalloc(&Copy, Values.size() * sizeof(T)));
  check(hipMemcpy(Copy, Values.data(), Values.size() * sizeof(T),
                  hipMemcpyHostToDevice));
  return Copy;
}

template <typename T> T *zeros(size_t Count) {
  return toDevice(std::vector<T>(Count));
}

float *inputs(float First, size_t Mebibytes = 0) {
  std::vector<float> Values(8 * Lanes);
  const size_t Bytes = Values.size() * sizeof(float);
  char *Buffer = nullptr;
  check(hipMalloc(&Buffer, Bytes + (Mebibytes << 20)));
  // Each mebibyte starts with other values, so that none is a copy.
  for (size_t Part = 0; Part <= Mebibytes; ++Part) {
    for (float &Value : Values)
      Value = First++;
    check(hipMemcpy(Buffer + (Part << 20), Values.data(), Bytes,
                    hipMemcpyHostToDevice));
  }
  return reinterpret_cast<float *>(Buffer);
}

unsigned checksum(const Sums *Results) {
  unsigned Words[4 * Lanes], Sum = 0;
  check(hipMemcpy(Words, Results, sizeof Words, hipMemcpyDeviceToHost));
  for (const unsigned Word : Words)
    Sum = 31 * Sum + Word;
  return Sum;
}

} // namespace

/// The first argument is a number of mebibytes to add to the inputs' buffer. A
/// second makes one launch cooperative.
int main(int Count, char **Arguments) {
  const float *In = inputs(1, Count > 1 ? std::atoi(Arguments[1]) : 0);
  const std::vector<Problem> Problems = {{inputs(1000), zeros<Sums>(Lanes)},
                                         {inputs(2000), zeros<Sums>(Lanes)}};
  const Problem *Table = toDevice(Problems);
  for (unsigned Launch = 0; Launch < 5; ++Launch)
    batched<<<2, Lanes, 1024>>>(Table, 4);
  unsigned Steps = 2;
  void *Given[] = {&Table, &Steps};
  if (Count > 2)
    check(hipLaunchCooperativeKernel(reinterpret_cast<void *>(batched), 1,
                                     Lanes, Given, 40960, nullptr));
  else
    batched<<<1, Lanes, 40960>>>(Table, Steps);

  Sums *Shared = zeros<Sums>(2 * Lanes);
  for (unsigned Launch = 0; Launch < 3; ++Launch)
    aliased<<<1, Lanes>>>(In, Shared,
                          reinterpret_cast<float *>(Shared + Lanes));

  const unsigned Seven = 7;
  check(hipMemcpyToSymbol(HIP_SYMBOL(Stride), &Seven, sizeof Seven));
  Sums *State = zeros<Sums>(Lanes);
  advance<<<1, Lanes>>>(In, State, zeros<unsigned>(Lanes));

  Sums *Raced = zeros<Sums>(6 * Lanes), *Foreign = zeros<Sums>(Lanes);
  for (unsigned Launch = 0; Launch < 2; ++Launch)
    racing<<<6, Lanes>>>(In, Raced, zeros<unsigned>(1), zeros<unsigned>(6));
  launchLibraryKernel(In, Foreign);

  check(hipDeviceSynchronize());
  for (const Sums *Results :
       {Problems[0].Out, Problems[1].Out, Shared, State, Raced, Foreign})
    std::printf("%08x\n", checksum(Results));
}
