; A load of memory that nothing writes may cross a barrier that stays whole, but only
; in a kernel that cannot learn of another's write.

; DEFINE: %{compile} = %coexec -mcpu=gfx950 -coexec-keep-loops
; RUN: sed 's/noalias readonly //; s/) %%from$/&, !invariant.load !{}/' %s | %{compile} | FileCheck %s
; RUN: cat %s | %{compile} | FileCheck %s
; RUN: sed 's/; PRELUDE$/store i32 0, ptr addrspace(1) %%out/' %s | %{compile} | FileCheck %s
; CHECK: Inner Loop Header
; CHECK: global_load
; CHECK: s_barrier
; CHECK: s_cbranch

; RUN: cat %s | %{compile} -coexec-keep-fences | FileCheck %s --check-prefix=KEPT
; RUN: sed 's/noalias readonly //' %s | %{compile} | FileCheck %s --check-prefix=KEPT
; RUN: sed 's/; PRELUDE$/load volatile i32, ptr addrspace(1) %%out/' %s | %{compile} | FileCheck %s --check-prefix=KEPT
; RUN: sed 's/; PRELUDE$/load atomic i32, ptr addrspace(3) null monotonic, align 4/' %s | %{compile} | FileCheck %s --check-prefix=KEPT
; KEPT: Inner Loop Header
; KEPT-NOT: global_load
; KEPT: s_barrier
; KEPT: global_load

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) %out, i32 %n) "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1,1" "amdgpu-agpr-alloc"="0" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  ; PRELUDE
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi <16 x float> [ zeroinitializer, %entry ], [ %sum.2, %loop ]
  %index = xor i32 %lane, %i
  %row = getelementptr <8 x half>, ptr addrspace(3) null, i32 %index
  %a = load <8 x half>, ptr addrspace(3) %row
  %sum.1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a, <8 x half> %a, <16 x float> %sum, i32 0, i32 0, i32 0)
  call void @llvm.amdgcn.s.barrier()
  %from = getelementptr <8 x half>, ptr addrspace(1) %in, i32 %index
  %b = load <8 x half>, ptr addrspace(1) %from
  %sum.2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a, <8 x half> %b, <16 x float> %sum.1, i32 0, i32 0, i32 0)
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  store <16 x float> %sum.2, ptr addrspace(1) %out
  ret void
}
