; The second half of a pair adds to its own result, though LLVM's disassembler gives it the even register below.

; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1201 -filetype=obj --defsym=LOADED=12 %s -o %t.o
; RUN: coexec-analyze --verify %t.o | FileCheck %s --check-prefix=APART
; APART: no violations

; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1201 -filetype=obj --defsym=LOADED=13 %s -o %t.o
; RUN: not coexec-analyze --verify %t.o | FileCheck %s --check-prefix=READ
; READ: reads a register that 'global_load_b32 v13

global_load_b32 v[LOADED], v[0:1], off
v_dual_fmac_f32 v14, v20, v14 :: v_dual_fmac_f32 v13, v19, v13
s_wait_loadcnt 0
s_endpgm
