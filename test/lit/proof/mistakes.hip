// Mistakes that the random kernels have no place for. The proof holds without each, and fails with it.

// RUN: %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o %t.ll %s
// DEFINE: %{build} = %unguarded -mcpu=gfx942 -coexec-effort=fast -o /dev/null %t.ll
// RUN: %{build}
// DEFINE: %{wrong} = %{build} -verify-machineinstrs=0 -test-allow-unproven

#include "small_kernel.h"

// A product writes all lanes, so it must keep its branch.
// RUN: %{wrong} -test-miscompile=trips -test-miscompile-at=S_CBRANCH_EXECZ -test-miscompile-seed=10 2>&1 | grep 'not proven'
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 128))) void oneWave(const Half4 *In, Float4 *Out) {
  const Half4 Factor = In[LANE];
  Float4 Sum = MULTIPLY(Factor, Out[LANE]);
  if (LANE < 64)
    Sum = MULTIPLY(Factor, Sum);
  Out[LANE] = Sum;
}

// Memory that never changes may still not be there.
// RUN: %{wrong} -test-miscompile=block -test-miscompile-at=S_LOAD_DWORDX8 -test-miscompile-seed=2 2>&1 \
// RUN:   | grep 'S_LOAD_DWORDX8_IMM .* reads what the source does not'
using Int8 = int __attribute__((ext_vector_type(8)));
KERNEL optional(Int8 *Out, const __attribute__((address_space(4))) Int8 *Table) {
  if (Table)
    Out[LANE] = *Table + int(long(Table));
}
