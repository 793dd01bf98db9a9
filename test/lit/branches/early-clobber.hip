// With XNACK, a scalar load's result may be an early clobber. The value that it
// replaces must still reach the iterations that skip it.

// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s \
// RUN:   | %stock -mcpu=gfx942 -stop-before=machine-scheduler \
// RUN:   | sed -E '/addrspace 1\)/s/(%%[0-9]+:[a-z_0-9]+ = S_LOAD_DWORDX2_IMM)/early-clobber \1_ec/' > %t.mir
// RUN: grep -q 'IMM_ec .*addrspace 1' %t.mir
// RUN: %unguarded -mcpu=gfx942 -start-before=machine-scheduler %t.mir -o - | FileCheck %s

// CHECK: s_mov_b32 s[[LOW:[0-9]+]], 0x3c003c00
// CHECK: s_load_dwordx2 s[[[LOW]]:

#include "small_kernel.h"

KERNEL reloading(const Half4 *__restrict In, const Half4 *__restrict Rare, Float4 *__restrict Out, unsigned Steps) {
  Float4 Sum = 0;
  Half4 Factor = 1;
  for (unsigned Step = 0; Step < Steps; ++Step) {
    if (Step % 7 == 3)
      Factor = Rare[Step];
    Sum = MULTIPLY(Factor, MULTIPLY(In[Step * 64 + LANE], Sum));
  }
  Out[LANE] = Sum;
}
