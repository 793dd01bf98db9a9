// Loads of a __restrict argument pass the stores of earlier trips. Without it they stay, and a remark says so.

// DEFINE: %{flags} =
// DEFINE: %{ir} = %hipcc --offload-arch=gfx942 -I %inputs -S -emit-llvm -o - %s %{flags}
// RUN: %{ir} | %coexec -mcpu=gfx942 %remarks -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PASSES --implicit-check-not=__restrict
// PASSES: loads of constant memory may cross any
// PASSES: software-pipelined in {{[34]}} stages

// REDEFINE: %{flags} = -DRESTRICT=
// RUN: %{ir} | %coexec -mcpu=gfx942 %remarks 2>&1 > %t.s \
// RUN:   | FileCheck %s --check-prefix=STAYS --implicit-check-not='constant memory'
// STAYS: its loads could pass its stores if its pointer parameters were __restrict, for a modelled gain of {{[0-9]+}}% more

// The search behind that remark changes no code.
// RUN: %{ir} | %coexec -mcpu=gfx942 | diff %t.s -

#include "small_kernel.h"

#ifndef RESTRICT
#define RESTRICT __restrict
#endif

GROUP __attribute__((amdgpu_waves_per_eu(1, 1))) void scan(const Half4 *RESTRICT in, Half4 *RESTRICT snapshots,
                                                           Float4 *RESTRICT out, int n) {
  __attribute__((shared)) Half4 tile[256];
  Float4 state[4] = {};
#pragma nounroll
  for (int k = 0; k < n; ++k) {
    tile[LANE] = in[256 * k + LANE];
    snapshots[256 * k + LANE] = __builtin_convertvector(state[0], Half4);
    SYNC();
    for (int i = 0; i < 8; ++i)
      state[i % 4] = MULTIPLY(tile[LANE ^ 16 * i], state[i % 4]);
    SYNC();
  }
  for (int i = 0; i < 4; ++i)
    out[256 * i + LANE] = state[i];
}
