// A loop with a guarded load and a rare rescale is rotated. Each copy of the load
// still runs under its guard, and the one in the loop needs no branch.

// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s
// RUN: %{ir} | %unguarded -mcpu=gfx942 %remarks 2> %t.err > %t.s
// RUN: FileCheck %s --check-prefix=REMARK < %t.err
// RUN: FileCheck %s --implicit-check-not=global_load_dwordx2 < %t.s
// RUN: coexec-analyze --verify %t.s
// RUN: %{ir} | %unguarded -mcpu=gfx942 %remarks -coexec-skip-transforms=branch-folding,skip-removal 2>&1 \
// RUN:   | not grep -E 'skips plain work|without a branch'

// Debug information changes nothing.
// DEFINE: %{code} = grep '^[[:space:]][svdg][a-z]*_' | grep -v branch | sed 's/ *;.*//'
// RUN: cat %t.s | %{code} > %t.plain
// RUN: %{ir} -g | %unguarded -mcpu=gfx942 | %{code} | diff %t.plain -

// REMARK: {{rotated by|software-pipelined}}
// REMARK: left 1 guarded accesses to EXEC alone

// CHECK: s_and_saveexec_b64 [[SAVED:s\[[0-9:]+\]]]
// CHECK-NOT: exec, exec
// CHECK: global_load_dwordx2
// CHECK: s_or_b64 exec, exec, [[SAVED]]
// CHECK: Loop
// CHECK: s_and_saveexec_b64 [[SAVED:s\[[0-9:]+\]]]
// CHECK-NOT: {{s_cbranch|exec, exec}}
// CHECK: global_load_dwordx2
// CHECK: s_or_b64 exec, exec, [[SAVED]]

#include "small_kernel.h"

extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(1, 1))) void
ragged(const Half4 *__restrict In, Float4 *__restrict Out, unsigned Size, float Ratio) {
  Float4 Sums[8] = {};
  for (unsigned First = 0; First < Size; First += 64) {
    Half4 Tile = 0;
    if (First + LANE < Size)
      Tile = In[First + LANE];
    if (__builtin_expect(First % 4096 == 0, 0))
      for (Float4 &Sum : Sums)
        Sum *= Ratio;
#pragma unroll
    for (int I = 0; I < 32; ++I)
      Sums[I % 8] = MULTIPLY(Tile + (_Float16)(I % 8), Sums[I % 8]);
  }
  for (int I = 0; I < 8; ++I)
    Out[LANE * 8 + I] = Sums[I];
}
