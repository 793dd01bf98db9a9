// LLVM puts the wave barrier inside a clause of two reads that share an address. Only the last of them may kill it.

// RUN: %hipcc --offload-arch=gfx1100 -S %s -o - -mllvm -verify-machineinstrs %coexec-in-clang | FileCheck %s
// CHECK: ds_load_b128
// CHECK: wave barrier
// CHECK: ds_load_b128

#include "../Inputs/kernel.inc"
KERNEL(32) __attribute__((amdgpu_waves_per_eu(1, 1))) reread(const i4 *__restrict in, i4 *out, unsigned n) {
  SHARED i4 tile[200];
  const unsigned t = TID;
  i4 a = in[t], b = in[t + 64], e = in[t + 128];
  i8 c = 0;
  out[t + 1026] = c.xyzw;
  _Pragma("nounroll") for (unsigned k = 0; k < n; ++k) {
    tile[t + 2] = c.xyzw;
    c = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(1, a, 1, b, c, 0);
  }
  a ^= tile[t];
  __builtin_amdgcn_wave_barrier();
  out[t + 2023] = a + b * 3 + e * 5 + tile[t];
}
