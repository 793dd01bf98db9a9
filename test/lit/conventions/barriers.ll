; An LDS access stays on its side of a barrier or wait, fence or not. The read
; cannot alias the write, and would gain a memory latency by passing it.

; RUN: %coexec -mcpu=gfx950 -coexec-keep-loops < %s | FileCheck %s --check-prefix=FREE
; FREE: Inner Loop Header
; FREE: ds_read
; FREE: ds_write

; RUN: sed 's/^  ;SIDE/call void @llvm.amdgcn.s.barrier()/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE=s_barrier
; RUN: sed 's/^  ;SIDE/fence syncscope("workgroup") release\ncall void @llvm.amdgcn.s.barrier()/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE=s_barrier
; RUN: sed 's/^  ;SIDE/call void @llvm.amdgcn.s.waitcnt(i32 49279)/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE='lgkmcnt(0)'
; RUN: sed 's/^  ;SIDE/call void @llvm.amdgcn.wave.barrier()/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE='wave barrier'
; RUN: sed 's/^  ;SIDE/call void asm sideeffect "s_barrier", ""()/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE=s_barrier

; So does a load into LDS.
; RUN: sed -e 's/^  ;SIDE/call void @llvm.amdgcn.s.barrier()/' \
; RUN:     -e 's/^  store <4 x i32> .*/call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %%from, ptr addrspace(3) @next, i32 16, i32 0, i32 0)/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | sed 's/global_load_lds/ds_write/' | FileCheck %s -DSIDE=s_barrier

; Volatile and atomic accesses, and calls, are sides too.
; RUN: sed 's/^  ;SIDE/store volatile i32 %%i, ptr addrspace(1) %%out/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE='global_store_dword '
; RUN: sed 's/^  ;SIDE/atomicrmw xchg ptr addrspace(1) %%out, i32 %%i seq_cst/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE=global_atomic_swap
; RUN: sed 's/^  ;SIDE/call void @callee()/' %s \
; RUN:   | %coexec -mcpu=gfx950 -coexec-keep-loops | FileCheck %s -DSIDE=s_swappc

; CHECK: Inner Loop Header
; CHECK-NOT: ds_read
; CHECK: ds_write
; CHECK-NOT: ds_read
; CHECK: [[SIDE]]
; CHECK-NOT: ds_write
; CHECK: ds_read
; CHECK-NOT: ds_write

@next = addrspace(3) global [256 x <4 x i32>] poison
@current = addrspace(3) global [256 x <8 x half>] poison
declare hidden void @callee()

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) "amdgpu-waves-per-eu"="1,1" "amdgpu-flat-work-group-size"="256,256" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi <4 x float> [ zeroinitializer, %entry ], [ %sum.2, %loop ]
  %index = xor i32 %lane, %i
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %index
  %to = getelementptr inbounds <4 x i32>, ptr addrspace(3) @next, i32 %index
  %row = getelementptr inbounds <8 x half>, ptr addrspace(3) @current, i32 %index
  %fetched = load <4 x i32>, ptr addrspace(1) %from
  store <4 x i32> %fetched, ptr addrspace(3) %to
  ;SIDE
  %a = load <8 x half>, ptr addrspace(3) %row
  %sum.1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  %sum.2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> %sum.1, i32 0, i32 0, i32 0)
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  store <4 x float> %sum.2, ptr addrspace(1) %out
  ret void
}
