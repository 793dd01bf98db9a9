; LLVM's si-wqm crashes where whole-wave code would start at a debug value.

; RUN: opt -passes=debugify -S < %s | %coexec -mcpu=gfx1201 -amdgpu-expert-scheduling-mode | FileCheck %s
; RUN: opt -passes=debugify -S < %s | %unguarded -mcpu=gfx1201 -amdgpu-expert-scheduling-mode | FileCheck %s

; CHECK: s_or_saveexec_b32
; CHECK: v_mov_b32_dpp

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1" {
entry:
  %first = load <8 x half>, ptr addrspace(1) null
  br label %loop
loop:
  %a = phi <8 x half> [ %first, %entry ], [ zeroinitializer, %loop ]
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 0, i32 273, i32 15, i32 15, i1 false)
  %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %moved)
  %float = bitcast i32 %whole to float
  %b = load <8 x half>, ptr addrspace(3) null
  %square = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %a, <8 x half> %a, <8 x float> zeroinitializer)
  %lane = extractelement <8 x float> %square, i32 5
  %c.half = fptrunc float %float to half
  %c = insertelement <8 x half> poison, half %c.half, i32 1
  %d.half = fptrunc float %lane to half
  %d = insertelement <8 x half> poison, half %d.half, i32 2
  %part = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %b, <8 x half> %c, <8 x float> zeroinitializer)
  %sum = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<8 x half> %c, <8 x half> %d, <8 x float> %part)
  br i1 false, label %loop, label %exit
exit:
  store volatile <8 x float> %sum, ptr addrspace(1) null
  ret void
}
