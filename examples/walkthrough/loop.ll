; The loop of docs/walkthrough.md, for gfx950. Each iteration reads two matrix
; fragments from LDS, multiplies each by a third, and does some vector work that
; depends on neither. The attributes ask for one wave per SIMD and no AGPRs,
; which keeps the timeline short.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %pb = getelementptr <8 x half>, ptr addrspace(1) %in, i32 %lane
  %b = load <8 x half>, ptr addrspace(1) %pb
  %first = getelementptr <8 x half>, ptr addrspace(3) null, i32 %lane
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p0 = phi ptr addrspace(3) [ %first, %entry ], [ %p2, %loop ]
  %acc0 = phi <16 x float> [ zeroinitializer, %entry ], [ %m0, %loop ]
  %acc1 = phi <16 x float> [ zeroinitializer, %entry ], [ %m1, %loop ]
  %x = phi float [ 0.0, %entry ], [ %x2, %loop ]
  %p1 = getelementptr <8 x half>, ptr addrspace(3) %p0, i32 64
  %p2 = getelementptr <8 x half>, ptr addrspace(3) %p0, i32 128
  %a0 = load <8 x half>, ptr addrspace(3) %p0
  %m0 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a0, <8 x half> %b, <16 x float> %acc0, i32 0, i32 0, i32 0)
  %a1 = load <8 x half>, ptr addrspace(3) %p1
  %m1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a1, <8 x half> %b, <16 x float> %acc1, i32 0, i32 0, i32 0)
  %e = call float @llvm.amdgcn.exp2.f32(float %x)
  %x2 = fmul float %e, 0.5
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  %sum = fadd <16 x float> %m0, %m1
  %all = insertelement <16 x float> %sum, float %x2, i32 0
  %po = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %lane
  store <16 x float> %all, ptr addrspace(1) %po
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1,1" "amdgpu-agpr-alloc"="0" }
