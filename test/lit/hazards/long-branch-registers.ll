; An amdgpu_gfx function keeps s4 and up for its caller, and this one uses the rest. So no pair is free for a long branch.

; UNSUPPORTED: llvm-23
; RUN: not %coexec -mtriple=amdgcn-amd-amdpal -mcpu=gfx1250 -coexec-repair %s -o %t.s 2>&1 | FileCheck %s
; CHECK: a fault that we cannot repair: {{.*}}S_ADD_PC_I64

define amdgpu_gfx void @far(i32 inreg %skip, ptr addrspace(1) %out) {
  call void asm sideeffect "", "~{s0},~{s2}"()
  %skips = icmp eq i32 %skip, 0
  br i1 %skips, label %end, label %long
long:
  call void asm sideeffect ".space 140000", ""()
  br label %end
end:
  store i32 1, ptr addrspace(1) %out
  ret void
}
