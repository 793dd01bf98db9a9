; On gfx1250, earlier accesses finish before a write-back, and an invalidation before later ones. LLVM 22 lacks both waits.
;
; RUN: coexec-llc -mcpu=gfx1250 -coexec-repair %s -o - | FileCheck %s

; CHECK: global_store_b32
; CHECK-DAG: s_wait_loadcnt 0x0
; CHECK-DAG: s_wait_storecnt 0x0
; CHECK: global_wb scope:SCOPE_DEV
; CHECK: global_inv scope:SCOPE_DEV
; CHECK-NEXT: s_wait_loadcnt 0x0
; CHECK: global_load_b32
define i32 @fenced(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %before = load i32, ptr addrspace(1) %from
  store i32 1, ptr addrspace(1) %to
  fence syncscope("agent") acq_rel
  %after = load i32, ptr addrspace(1) %from
  %sum = add i32 %before, %after
  ret i32 %sum
}
