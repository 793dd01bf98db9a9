// A kernel with calls is scheduled before allocation, though its stack objects
// share a slot, and its registers are counted with those of its callee.

// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s | %coexec -mcpu=gfx942 %remarks 2>&1 | FileCheck %s

// CHECK: calling: chose {{.*}}registers 200 -> 200, {{.*}}waves 2 -> 2; the whole kernel
// CHECK: pre-RA
// CHECK: .set {{(\.L)?}}calling.num_vgpr, max({{[0-9][0-9]}},

#include "small_kernel.h"

static __attribute__((device, noinline)) void fill(int *Table, int Seed) {
  asm volatile("" ::: "v199");
  for (int I = 0; I < 32; ++I)
    Table[I] = I * Seed;
}

static __attribute__((device, always_inline)) int lookUp(int Seed) {
  int Table[32];
  fill(Table, Seed);
  return Table[LANE % 32];
}

KERNEL calling(const Half4 *__restrict In, Float4 *__restrict Out, int Steps) {
  const int Offset = lookUp(Steps) + lookUp(3);
  Float4 Sums[4] = {};
  for (int Step = 0; Step < Steps; ++Step)
#pragma unroll
    for (int I = 0; I < 16; ++I)
      Sums[I % 4] = MULTIPLY(In[Offset + Step * 64 + I / 4 * 4096], Sums[I % 4]);
  for (int I = 0; I < 4; ++I)
    Out[LANE * 4 + I] = Sums[I];
}
