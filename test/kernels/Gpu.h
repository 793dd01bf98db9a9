//===- Gpu.h - The GPU whose code path is under test ------------*- C++ -*-===//

#ifndef COEXEC_TEST_KERNELS_GPU_H
#define COEXEC_TEST_KERNELS_GPU_H

#include "Instructions.h"

namespace emulated {

struct Gpu {
  unsigned WaveSize;
  Fp8Format Fp8;
};

/// Differs between the test programs, which share the tests' object code.
extern const Gpu Target;

} // namespace emulated

#endif // COEXEC_TEST_KERNELS_GPU_H
