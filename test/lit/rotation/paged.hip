// Row numbers run two trips ahead, and their rows one. That passes the loop's last barrier, which only the last trip
// needs whole.

// DEFINE: %{flags} =
// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s %{flags}
// DEFINE: %{compile} = %coexec -mcpu=gfx942 %remarks -o /dev/null 2>&1
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=DEEP
// DEEP: the proof holds
// DEEP: software-pipelined in {{[34]}} stages

// Triton narrows its own fences, which must hold loads back no more than whole ones do.
// REDEFINE: %{flags} = '-DSPACE="local"'
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=DEEP

// All waves divide alike, so they still meet the same barriers.
// REDEFINE: %{flags} = '-DTRIPS=n/(n%7+1)'
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=DEEP

// Here they may not.
// REDEFINE: %{flags} = '-DTRIPS=n+__builtin_amdgcn_readfirstlane(LANE)'
// RUN: %{ir} | %{compile} | FileCheck %s --check-prefix=SHALLOW
// REDEFINE: %{flags} =
// RUN: %{ir} | %{compile} -coexec-keep-fences | FileCheck %s --check-prefix=SHALLOW
// SHALLOW: chose
// SHALLOW-NOT: {{global loads may cross|in [34] stages}}

#include "small_kernel.h"

#ifndef SPACE
#define SPACE
#endif
#ifndef TRIPS
#define TRIPS n
#endif

GROUP __attribute__((amdgpu_waves_per_eu(1, 1))) void paged(const Half4 *rows, const int *table, Float4 *out, int n) {
  __attribute__((shared)) Half4 tile[256];
  Float4 sum[8] = {};
#pragma nounroll
  for (int k = 0; k < TRIPS; ++k) {
    const Half4 row = rows[table[256 * k + LANE] & 1023];
    SYNC(SPACE);
    tile[LANE] = row;
    SYNC(SPACE);
    for (int i = 0; i < 8; ++i)
      sum[i] = MULTIPLY(tile[LANE ^ 16 * i], sum[i]);
  }
  for (int i = 0; i < 8; ++i)
    out[256 * i + LANE] = sum[i];
}
