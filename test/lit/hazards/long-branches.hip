// Our long branches are longer than LLVM 22's. The short branch that spans these 16 then no longer reaches.

// UNSUPPORTED: llvm-23
// RUN: %hipcc --offload-arch=gfx1250 -S %s -o %t.s %coexec-in-clang -mllvm -coexec-repair
// RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1250 -filetype=obj %t.s -o %t.o
// RUN: FileCheck %s --implicit-check-not=s_add_pc_i64 < %t.s
// CHECK-COUNT-16: s_set_pc_i64

#include "../Inputs/kernel.inc"
KERNEL(64) far(int *out, int a, int b) {
  if (a) {
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      if (--b == 0) __builtin_trap();
      __builtin_amdgcn_s_sleep(1);
    }
    asm volatile(".space 130600");
  }
  asm volatile(".space 4000");
  *out = a;
}
