// After an explicit wait, LLVM reads even uniform words with vector loads.

// DEFINE: %{flags} =
// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s %{flags}
// DEFINE: %{compile} = %unguarded -mcpu=gfx942 %remarks 2>&1
// RUN: %{ir} | %stock -mcpu=gfx942 | grep -c 'global_load_dword ' | grep -x 2
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=SCALAR --implicit-check-not='global_load_dword v'
// SCALAR: made 2 loads scalar

// The scalar cache would miss a store, a scalar load would run without lanes, and a wait may count the vector load.
// REDEFINE: %{flags} = '-DBEFORE=out[LANE] = sum'
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=VECTOR
// REDEFINE: %{flags} = '-DBEFORE=if (LANE >= n) return'
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=VECTOR
// REDEFINE: %{flags} = -DCOUNT=1
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=VECTOR
// REDEFINE: %{flags} =
// RUN: %{ir} | %{compile} -coexec-skip-transforms=scalar-loads | FileCheck %s --check-prefix=VECTOR
// VECTOR-NOT: loads scalar, since
// VECTOR: s_endpgm

#include "small_kernel.h"

#ifndef BEFORE
#define BEFORE
#endif
#ifndef COUNT
#define COUNT 0
#endif

KERNEL blocks(const Half4 *rows, const int *list, const int *pages, Float4 *out, int n) {
  Float4 sum = {};
  BEFORE;
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    __builtin_amdgcn_s_waitcnt(0xf70 | COUNT);
    const int page = pages[long(list[k] >> 24) + 128] & 255;
    sum = MULTIPLY(rows[64 * page + LANE], sum);
  }
  out[LANE] = sum;
}
