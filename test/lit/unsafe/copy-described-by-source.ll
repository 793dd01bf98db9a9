; LLVM 23's GlobalISel says that the copy writes to %in, which no access to LDS can alias.

; RUN: %stock -mcpu=gfx950 -load-pass-plugin=%plugin -coexec-repair -global-isel -stop-after=si-wqm < %s | FileCheck %s
; CHECK: GLOBAL_LOAD_LDS_DWORD
; CHECK-NOT: into %ir.own, addrspace 3

@tile = addrspace(3) global [64 x i32] poison

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias %in) "amdgpu-flat-work-group-size"="64,64" {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %own, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.s.waitcnt(i32 0)
  %slot = getelementptr i32, ptr addrspace(3) @tile, i32 %lane
  %word = load i32, ptr addrspace(3) %slot
  %next = add i32 %word, 1
  store i32 %next, ptr addrspace(1) %own
  ret void
}
