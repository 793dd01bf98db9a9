// A transcendental that writes one half of a register does not endanger the other, so there is nothing to warn of.

// RUN: %hipcc --offload-arch=gfx1100 -S %s -o %t.s %coexec-in-clang -mllvm -coexec-fatal-checks 2>&1 | count 0
// RUN: FileCheck %s < %t.s
// RUN: coexec-analyze --verify %t.s
// CHECK: v_sqrt_f16_e32 [[BOTH:v[0-9]+]].l,
// CHECK-NEXT: v_add_f16_e32 [[BOTH]].h, {{.*}}, [[BOTH]].h

#include "../Inputs/kernel.inc"
KERNEL(32) halves(const h16 *a, f8 *out, VEC(_Float16, 2) *pairs) {
  out[TID] = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a[TID + 32], a[TID], out[TID]);
  auto pair = pairs[TID];
  pairs[TID] = {__builtin_elementwise_sqrt(pair.x), pair.y + (_Float16)3};
}
