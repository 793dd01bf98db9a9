// The callee's last instruction is an MFMA, whose result the caller uses at once.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py result_distance 8 < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

#include "../Inputs/kernel.inc"
struct R { f4 c, d; float s, t; };
static __attribute__((device, noinline)) R step(f4 c, f4 d, float s, float t, const AS(3) h8 *p, h8 b) {
  UNROLL for (int i = 0; i < 2; ++i) {
   c = __builtin_amdgcn_mfma_f32_16x16x32_f16(p[128*i], b, c, 0, 0, 0);
   d = __builtin_amdgcn_mfma_f32_16x16x32_f16(p[128*i+64], b, d, 0, 0, 0); }
  UNROLL for (int i = 0; i < 16; ++i) s = s * s + 0.5f, t = t * t + s;
  return {c, d, s, t};
}
KERNEL(64) k(const h8 *a, f4 *out, float *t) {
  SHARED h8 tile[1024];
  for (int i = 0; i < 16; ++i) tile[TID + 64 * i] = a[TID + 64 * i];
  R r = step(out[TID], out[TID+64], t[TID], t[TID+64], (AS(3) h8 *)tile + TID, a[TID]);
  out[TID] = r.d * r.s + r.c * r.t;
}
