// A short loop's global loads run a trip further ahead, in two sets of registers that take turns.

// DEFINE: %{flags} =
// DEFINE: %{ir} = %hipcc --offload-arch=gfx950 -S -emit-llvm -o - %s %{flags}
// DEFINE: %{compile} = %coexec -mcpu=gfx950 %remarks -o -
// RUN: %{ir} | %{compile} 2>&1 > %t.s | FileCheck %s --check-prefix=AHEAD
// AHEAD: pre-RA loop {{.*}}, with its loads software-pipelined in {{.}} stages, with two sets of registers

// Each half waits for its own four loads, while the next four stay in flight.
// RUN: FileCheck %s < %t.s
// CHECK: Inner Loop Header
// CHECK: s_waitcnt vmcnt(7)
// CHECK: s_cbranch_scc
// CHECK: s_waitcnt vmcnt(7)
// CHECK: s_cbranch_scc

// The analyser compares the doubled loop with stock's for the same matrix work.
// RUN: %{ir} | %stock -mcpu=gfx950 -o %t.stock.s
// RUN: coexec-analyze %t.stock.s %t.s | FileCheck %s --check-prefix=COMPARED
// COMPARED: B's iteration has 2.00 times the matrix work
// COMPARED: cycles per iteration {{[0-9.]+}} {{[0-9.]+}} -

// RUN: %{ir} | %{compile} -coexec-keep-loops 2>&1 | FileCheck %s --check-prefix=STAYS
// STAYS: chose
// STAYS-NOT: software-pipelined
// NEAR: chose
// NEAR-NOT: two sets of registers
// RUN: %{ir} | %{compile} -coexec-skip-transforms=software-pipelining 2>&1 | FileCheck %s --check-prefix=STAYS
// RUN: %{ir} | %{compile} -coexec-skip-transforms=rotation 2>&1 \
// RUN:   | FileCheck %s --check-prefix=AHEAD --implicit-check-not=rotated

// A load may not pass a store of the trip before, nor a barrier at which other waves publish theirs.
// REDEFINE: %{flags} = '-DEXTRA=out[k] = sum[0]'
// RUN: %{ir} | %{compile} 2>&1 | FileCheck %s --check-prefix=NEAR
// REDEFINE: %{flags} = '-DBEFORE=out[n + t] = sum[0]' '-DEXTRA=__builtin_amdgcn_s_barrier()'
// RUN: %{ir} | %{compile} 2>&1 | FileCheck %s --check-prefix=NEAR
// REDEFINE: %{flags} = '-DEXTRA=__builtin_amdgcn_sched_barrier(0)'
// RUN: %{ir} | %{compile} 2>&1 | FileCheck %s --check-prefix=NEAR

// Four trips are too few to pay for the code.
// REDEFINE: %{flags} = '-DBEFORE=n = 4'
// RUN: %{ir} | %{compile} 2>&1 | FileCheck %s --check-prefix=NEAR

// Whether there is a next trip has to be known before this one's products.
// REDEFINE: %{flags} = '-DEXTRA=n = __builtin_amdgcn_readfirstlane(int(sum[0][0]))'
// RUN: %{ir} | %{compile} 2>&1 | FileCheck %s --check-prefix=STAYS

#ifndef BEFORE
#define BEFORE
#endif
#ifndef EXTRA
#define EXTRA
#endif

typedef _Float16 half8 __attribute__((ext_vector_type(8)));
typedef float float4 __attribute__((ext_vector_type(4)));

extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256), amdgpu_waves_per_eu(1, 1))) void
stream(const half8 *in, float4 *out, int n) {
  const unsigned t = __builtin_amdgcn_workitem_id_x();
  float4 sum[16] = {};
  BEFORE;
  in += t;
#pragma nounroll
  for (int k = 0; k < n; ++k, in += 256) {
    half8 a[4];
    for (int i = 0; i < 4; ++i)
      a[i] = in[64 * i];
    for (int i = 0; i < 16; ++i)
      sum[i] = __builtin_amdgcn_mfma_f32_16x16x32_f16(a[i / 4], a[i % 4], sum[i], 0, 0, 0);
    EXTRA;
  }
  for (int i = 0; i < 16; ++i)
    out[256 * i + t] = sum[i];
}
