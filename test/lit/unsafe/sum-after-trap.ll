; LLVM 22 expands nothing between a simulated trap and the end of the function, and so loses the address's sum.

; RUN: %coexec -mcpu=gfx1100 < %s | FileCheck %s
; RUN: %coexec -mcpu=gfx1100 -filetype=obj < %s | coexec-analyze --verify
; RUN: %if !llvm-23 %{ %coexec -mcpu=gfx1100 -coexec-skip-repairs=skipped-pseudos -stop-after=si-wqm < %s | grep U64_PSEUDO %}

; CHECK: v_add_co_u32
; CHECK: v_add_co_ci_u32

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, i1 %stops) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [1, %rest]
  %sum = phi <8 x float> [zeroinitializer, %entry], [%new, %rest]
  br i1 %stops, label %stop, label %rest
stop:
  call void @llvm.trap()
  unreachable
rest:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %index = xor i32 %lane, %i
  %wide = zext i32 %index to i64
  %address = getelementptr <8 x i32>, ptr addrspace(1) %in, i64 %wide
  %factor = load <16 x half>, ptr addrspace(1) %address
  %new = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %factor, <16 x half> %factor, <8 x float> %sum)
  store volatile <8 x float> %new, ptr addrspace(1) %in
  br label %loop
}
