// LLVM neither waits nor pads for assembly, and takes its clobbers on trust.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %stock -mcpu=gfx942 > %t.stock.s
// RUN: not coexec-analyze --verify %t.stock.s | FileCheck %s --check-prefix=STOCK
// RUN: %{ir} | %coexec -mcpu=gfx942 > %t.s
// RUN: coexec-analyze --verify %t.s
// RUN: FileCheck %s < %t.s

#include "small_kernel.h"

// STOCK: needs a wait for lgkmcnt(1)
// CHECK-LABEL: {{^}}unwaited:
// CHECK: ds_read_b64
// CHECK: ds_read_b64
// CHECK: s_waitcnt {{.*}}lgkmcnt(1)
// CHECK: v_mfma
KERNEL unwaited(Float4 *Out) {
  Half4 A, B;
  asm volatile("ds_read_b64 %0, %2\nds_read_b64 %1, %2 offset:8"
               : "=&v"(A), "=&v"(B)
               : "v"(LANE * 16));
  Out[LANE] = MULTIPLY(B, MULTIPLY(A, Float4(0)));
}

// STOCK: more wait states after
// CHECK-LABEL: {{^}}unpadded:
// CHECK: v_mfma
// CHECK: s_nop
// CHECK: v_max_f32
KERNEL unpadded(Half4 *In, float *Out) {
  Float4 Sum = MULTIPLY(In[LANE], Float4(0));
  asm("v_max_f32 %0, %1, %2" : "=v"(Out[0]) : "v"(Sum.x), "v"(Sum.y));
}

// CHECK-LABEL: {{^}}unclobbered:
// CHECK: s_cmp_
// CHECK-NOT: s_bfe_u32
// CHECK: s_cbranch_scc
KERNEL unclobbered(Half4 *In, Float4 *Out, int Count) {
  int Wave;
  asm volatile("s_bfe_u32 %0, %1, 0x50019" : "=s"(Wave) : "s"(Count * Count * Count));
  if (Count > 0)
    Out[Wave] = MULTIPLY(In[LANE], Float4(0));
}
