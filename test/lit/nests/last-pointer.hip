// Alias analysis says that the store misses the load, which is true of the inner
// loop's last trip alone.

// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s | %unguarded -mcpu=gfx942 | FileCheck %s

// The table is filled, and then come four loads before the first store.
// CHECK: scratch_store_dword {{.*}} offset:20
// CHECK-NOT: scratch_store
// CHECK: scratch_load
// CHECK-NOT: scratch_store
// CHECK: scratch_load
// CHECK-NOT: scratch_store
// CHECK: scratch_load
// CHECK-NOT: scratch_store
// CHECK: scratch_load
// CHECK: scratch_store
// CHECK-NOT: Depth=2

#include "small_kernel.h"

using Words = unsigned __attribute__((ext_vector_type(2)));

KERNEL stack(const Half4 *__restrict In, Float4 *__restrict Out, unsigned Steps, unsigned Mask) {
  unsigned Table[300];
  for (int I = 0; I < 6; ++I)
    Table[I] = LANE + I;
  Float4 Sum = 0;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step) {
    unsigned *Entry;
    const Half4 B = In[LANE + Step * 64];
#pragma nounroll
    for (unsigned Trip = 0; Trip < 4; ++Trip) {
      Entry = Table + ((Trip ^ Mask) & 3) + 1;
      const auto A = __builtin_bit_cast(Half4, Words{*Entry, Mask});
      Sum = __builtin_amdgcn_mfma_f32_16x16x16f16(A, B, Sum, 0, 0, 0);
    }
    Entry[-1] = Step + LANE * 5;
  }
  Out[LANE] = Sum;
}
