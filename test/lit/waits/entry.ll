; The prologue loads a and then b, and the loop b and then a. So LLVM has each iteration wait for both
; before it uses b. A wait on entry lets a stay in flight.

; RUN: %stock -mcpu=gfx942 < %s | FileCheck %s --check-prefix=STOCK
; STOCK: Inner Loop Header
; STOCK-NOT: v_mfma
; STOCK: s_waitcnt vmcnt(0)

; RUN: %coexec -mcpu=gfx942 -coexec-keep-loops %remarks < %s 2>%t | FileCheck %s
; RUN: grep 'waits for all but 0 loads before a loop' %t
; RUN: %coexec -mcpu=gfx942 -coexec-keep-loops -coexec-skip-transforms=entry-waits < %s | FileCheck %s --check-prefix=STOCK
; CHECK: s_waitcnt vmcnt(0)
; CHECK: Inner Loop Header
; CHECK-NOT: vmcnt(0)
; CHECK: s_cbranch

; In the loop's own order, there is nothing to gain.
; RUN: sed 's/%%a.first = /%%swap = /; s/%%b.first = /%%a.first = /; s/%%swap = /%%b.first = /' %s \
; RUN:   | %coexec -mcpu=gfx942 -coexec-keep-loops %remarks -o /dev/null 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SAME --implicit-check-not='before a loop'
; SAME: chose

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %other, i32 %n) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %one = getelementptr <4 x half>, ptr addrspace(1) %in, i32 %lane
  %two = getelementptr <4 x half>, ptr addrspace(1) %other, i32 %lane
  %a.first = load <4 x half>, ptr addrspace(1) %one
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b.first = load <4 x half>, ptr addrspace(1) %two
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %a = phi <4 x half> [%a.first, %entry], [%a.next, %loop]
  %b = phi <4 x half> [%b.first, %entry], [%b.next, %loop]
  %sum = phi <16 x float> [zeroinitializer, %entry], [%sum.4, %loop]
  %next = add i32 %i, 64
  %from.a = getelementptr <4 x half>, ptr addrspace(1) %one, i32 %next
  %from.b = getelementptr <4 x half>, ptr addrspace(1) %two, i32 %next
  %sum.1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %b, <4 x half> %b, <16 x float> %sum, i32 0, i32 0, i32 0)
  %sum.2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %b, <4 x half> %b, <16 x float> %sum.1, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %b.next = load <4 x half>, ptr addrspace(1) %from.b
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %sum.3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %a, <16 x float> %sum.2, i32 0, i32 0, i32 0)
  %sum.4 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %a, <16 x float> %sum.3, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %a.next = load <4 x half>, ptr addrspace(1) %from.a
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store <16 x float> %sum.4, ptr addrspace(1) %in
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1,1" }
