// What Clang's host stubs call, for kernels that are compiled without HIP.

struct dim3 {
  unsigned X, Y, Z;
};
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long,
                               void *);
