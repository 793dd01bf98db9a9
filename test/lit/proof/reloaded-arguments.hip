// For want of scalar registers, the allocator loads the arguments again in the loop, with some that are dead by then.

// RUN: %hipcc --offload-arch=gfx950 -I %inputs -S -emit-llvm -o - %s | %unguarded -mcpu=gfx950 > %t.s
// RUN: FileCheck %s < %t.s

// CHECK: Inner Loop Header
// CHECK: s_load_dwordx16
// CHECK: s_cbranch

#include "small_kernel.h"

using Words = unsigned __attribute__((ext_vector_type(16)));

__attribute__((global, amdgpu_num_sgpr(38))) void mix(unsigned *Data, int Steps, Words A, Words B) {
  unsigned Value = (LANE * A[1] ^ A[9]) * B[5];
#pragma nounroll
  do {
#pragma unroll
    for (int I = 0; I < 16; ++I)
      if (I % 4 != 1)
        Value = (Value ^ A[I]) * B[I];
  } while (--Steps > 0);
  Data[LANE] = Value;
}
