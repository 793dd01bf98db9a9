// Loops come from the control flow: inner ones, most matrix work first, and then nests.

// RUN: coexec-analyze --mcpu=gfx942 %s | FileCheck %s --implicit-check-not=Loop

outer:
  s_add_i32 s0, s0, 1
// CHECK: Hazard: v_add_f32_e32 at line [[#@LINE+14]] needs 4 more wait states after v_mfma{{.*}} at line [[#@LINE+16]]
small:
  v_exp_f32 v20, v20
  s_cbranch_scc1 small
  s_branch header

// CHECK: Loop at line [[#@LINE+2]]: 8 instructions in 4 blocks; an iteration runs 7
latch:
  s_cbranch_scc0 exit
header:
  s_cbranch_vccz skip
  s_nop 0
  s_nop 0
skip:
  v_add_f32 v9, v4, v4
  s_nop 7
  v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7]
  s_branch latch
// CHECK: Loop at line [[#@LINE-16]]: 2 instructions
// CHECK-NEXT: 6.0 cycles per iteration, with no matrix work
exit:
  s_cbranch_execz outer
  s_endpgm
// CHECK: Nest at line 6: 13 instructions in 8 blocks
