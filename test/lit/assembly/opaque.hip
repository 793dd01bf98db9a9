// The verdict names a statement that we cannot follow, and says why.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %coexec -mcpu=gfx942 -pass-remarks=coexec -o /dev/null 2>&1 | FileCheck %s

#include "small_kernel.h"

#define WITH(Name, ...)                                                        \
  KERNEL Name(Half4 *In, Float4 *Out, int X) {                                 \
    int Y = LANE, Z;                                                           \
    asm volatile(__VA_ARGS__);                                                 \
    Out[Y + Z] = MULTIPLY(In[Y], Out[X]);                                      \
  }

// CHECK: unknown: chose {{.*}} 'v_frobnicate $0' does not parse: invalid instruction
WITH(unknown, "v_frobnicate %0" : "=v"(Z))
// CHECK: printing: chose {{.*}} has a label or a directive
WITH(printing, ".set answer, 42\nv_mov_b32 %0, answer" : "=v"(Z))
// CHECK: symbol: chose {{.*}} names a symbol
WITH(symbol, "v_mov_b32 %0, answer" : "=v"(Z))
// CHECK: named: chose {{.*}} chooses registers itself
WITH(named, "v_mov_b32 %0, v0" : "=v"(Z))
// CHECK: computed: chose {{.*}} chooses registers itself
WITH(computed, "v_mov_b32 %0, v[%1]" : "=v"(Z) : "n"(0))
// CHECK: input: chose {{.*}} writes an input operand
WITH(input, "v_mov_b32 %1, 0\nv_mov_b32 %0, 0" : "=v"(Z) : "v"(Y))
// CHECK: output: chose {{.*}} reads an output operand before it writes it
WITH(output, "v_add_u32 %0, 1, %0" : "=v"(Z))
// CHECK: narrowed: chose {{.*}} leaves EXEC changed
WITH(narrowed, "v_mov_b32 %0, 0\ns_mov_b64 exec, 1" : "=v"(Z))
// CHECK: carry: chose {{.*}} reads scc, which is none of its operands
WITH(carry, "s_addc_u32 %0, 0, 0" : "=s"(Z))
// CHECK: mode: chose {{.*}} branches or changes a mode
WITH(mode, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1\nv_mov_b32 %0, 0" : "=v"(Z))

// CHECK: understood: chose
// CHECK-NOT: the statement
WITH(understood, "  V_ADD_U32 %0, %2, %1 ; from v0\r\n\n// a comment" : "=v"(Z) : "v"(Y), "n"(-100))
