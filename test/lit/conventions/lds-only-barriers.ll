; On gfx1250 a fence waits for global loads. The first barrier here need not: no
; wave writes global memory until it has passed the second, which stays whole.

; DEFINE: %{compile} = %coexec -mcpu=gfx1250 %remarks 2>&1
; DEFINE: %{kept} = FileCheck %s --check-prefix=KEPT --implicit-check-not='may cross'

; RUN: cat %s | %{compile} | FileCheck %s
; CHECK: global loads may cross 4 barrier, fence and wait instructions
; CHECK: Inner Loop Header
; CHECK-NOT: s_wait_loadcnt
; CHECK: s_barrier_signal
; CHECK: ds_load
; CHECK: s_wait_loadcnt
; CHECK: s_barrier_signal

; RUN: cat %s | %{compile} -coexec-keep-fences | %{kept}

; A write ahead of the loop, or in it.
; RUN: sed 's/^  ;BEFORE/store i32 0, ptr addrspace(1) %%out/' %s | %{compile} | %{kept}
; RUN: sed 's/^  ;BETWEEN/store i32 0, ptr addrspace(1) %%out/' %s | %{compile} | %{kept}
; RUN: sed 's/^  ;BEFORE/atomicrmw add ptr addrspace(1) %%out, i32 1 monotonic/' %s | %{compile} | %{kept}

; No later barrier that orders loads.
; RUN: sed '/;SECOND$/d' %s | %{compile} | %{kept}

; Waves that may leave the loop at different times.
; RUN: sed 's/icmp slt i32 %%i.next, %%n/icmp slt i32 %%i.next, %%own.count/' %s | %{compile} | %{kept}

; The author's word stands in for the proof.
; RUN: sed 's/^  ;BEFORE/store i32 0, ptr addrspace(1) %%out/' %s \
; RUN:   | %{compile} -coexec-lds-only-barriers -coexec-keep-loops | FileCheck %s --check-prefix=PROMISED
; PROMISED: may cross 0 {{.*}}, and 8 on the author's word
; PROMISED: Inner Loop Header
; PROMISED-NOT: s_wait_loadcnt
; PROMISED: s_barrier_signal
; PROMISED-NOT: s_wait_loadcnt
; PROMISED: s_barrier_signal

; KEPT: Inner Loop Header
; KEPT: global_load
; KEPT: s_wait_loadcnt
; KEPT: s_barrier_signal
; KEPT: ds_load

; Spills reload across a wait for loads into LDS, which claims to touch all memory.
; RUN: sed 's/"amdgpu-waves-per-eu"="[^"]*"/"amdgpu-waves-per-eu"="4,4"/' %corpus/gfx1250/attn_fwd_async.ll \
; RUN:   | %coexec -mcpu=gfx1250 -o /dev/null

; A flat load may read LDS, so it stays on its side.
; RUN: sed 's/load <16 x half>, ptr addrspace(3) %%row/load <16 x half>, ptr %%anywhere/' %s \
; RUN:   | %{compile} | FileCheck %s --check-prefix=FLAT
; FLAT: Inner Loop Header
; FLAT-NOT: flat_load
; FLAT: s_barrier_wait
; FLAT: flat_load
; FLAT: s_barrier_signal
; FLAT-NOT: flat_load

@tile = addrspace(3) global [256 x <16 x half>] poison

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr %flat, i32 %n) "amdgpu-flat-work-group-size"="128,128" "amdgpu-waves-per-eu"="1,1" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own.count = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %lane)
  ;BEFORE
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi <8 x float> [ zeroinitializer, %entry ], [ %sum.1, %loop ]
  %index = xor i32 %lane, %i
  %from = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %index
  %to = getelementptr <16 x half>, ptr addrspace(3) @tile, i32 %lane
  %row = getelementptr <16 x half>, ptr addrspace(3) @tile, i32 %index
  %anywhere = getelementptr <16 x half>, ptr %flat, i32 %index
  %fetched = load <4 x i32>, ptr addrspace(1) %from
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %a = load <16 x half>, ptr addrspace(3) %row
  %sum.1 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.f16(i1 0, <16 x half> %a, i1 0, <16 x half> %a, i16 0, <8 x float> %sum, i1 0, i1 0)
  ;BETWEEN
  fence syncscope("workgroup") release ;SECOND
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store <4 x i32> %fetched, ptr addrspace(3) %to
  %i.next = add i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  store <8 x float> %sum.1, ptr addrspace(1) %out
  ret void
}
