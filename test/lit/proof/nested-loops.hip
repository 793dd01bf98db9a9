// Lanes leave each of these loops at different times, and the proof has to follow which lanes hold what.

// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s | %unguarded -mcpu=gfx942 -o /dev/null

#include "small_kernel.h"

static __attribute__((device, always_inline)) void multiply(const Half4 *In, Float4 *Out, int Steps) {
  Float4 Sum = 0;
  for (int Step = 0; Step < Steps; ++Step)
    Sum = MULTIPLY(In[Step * 64 + LANE], Sum);
  Out[LANE] = Sum;
}

KERNEL strided(const Half4 *In, Float4 *Out, float *Rows, int Steps) {
  multiply(In, Out, Steps);
  for (int Row = LANE; Row < Steps * 50; Row += 64) {
    float Total = 0;
    for (int Column = 0; Column < Steps; ++Column)
      Total += Rows[Row + Column];
    Rows[4096 + Row] = Total;
  }
}

KERNEL ragged(const Half4 *In, Float4 *Out, float *Rows, int Steps) {
  multiply(In, Out, Steps);
  float Total = 0;
  for (int Row = LANE; Row < Steps * 50; Row += 64)
    for (int Column = 0; Column < Row % 5; ++Column)
      Total += Rows[Row + Column];
  Rows[4096 + LANE] = Total;
}
