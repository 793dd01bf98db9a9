; A gfx950 loop of LDS reads, products and exponentials that stock LLVM orders poorly.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, <8 x half> %b, i32 %n) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %acc0 = phi <4 x float> [zeroinitializer, %entry], [%m8, %loop]
  %acc1 = phi <4 x float> [zeroinitializer, %entry], [%m9, %loop]
  %acc2 = phi <4 x float> [zeroinitializer, %entry], [%m10, %loop]
  %acc3 = phi <4 x float> [zeroinitializer, %entry], [%m11, %loop]
  %acc4 = phi <4 x float> [zeroinitializer, %entry], [%m12, %loop]
  %acc5 = phi <4 x float> [zeroinitializer, %entry], [%m13, %loop]
  %acc6 = phi <4 x float> [zeroinitializer, %entry], [%m14, %loop]
  %acc7 = phi <4 x float> [zeroinitializer, %entry], [%m15, %loop]
  %sum0 = phi float [0.0, %entry], [%s8, %loop]
  %sum1 = phi float [0.0, %entry], [%s9, %loop]
  %sum2 = phi float [0.0, %entry], [%s10, %loop]
  %sum3 = phi float [0.0, %entry], [%s11, %loop]
  %sum4 = phi float [0.0, %entry], [%s12, %loop]
  %sum5 = phi float [0.0, %entry], [%s13, %loop]
  %sum6 = phi float [0.0, %entry], [%s14, %loop]
  %sum7 = phi float [0.0, %entry], [%s15, %loop]
  %index = xor i32 %lane, %i
  %row = getelementptr <8 x half>, ptr addrspace(3) null, i32 %index
  %p0 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 0
  %a0 = load <8 x half>, ptr addrspace(3) %p0
  %m0 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a0, <8 x half> %b, <4 x float> %acc0, i32 0, i32 0, i32 0)
  %x0 = extractelement <4 x float> %acc4, i32 0
  %y0 = fsub float %x0, %sum0
  %e0 = call float @llvm.amdgcn.exp2.f32(float %y0)
  %s0 = call float @llvm.fma.f32(float %e0, float 0.5, float %sum0)
  %p1 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 1
  %a1 = load <8 x half>, ptr addrspace(3) %p1
  %m1 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a1, <8 x half> %b, <4 x float> %acc1, i32 0, i32 0, i32 0)
  %x1 = extractelement <4 x float> %acc5, i32 1
  %y1 = fsub float %x1, %sum1
  %e1 = call float @llvm.amdgcn.exp2.f32(float %y1)
  %s1 = call float @llvm.fma.f32(float %e1, float 0.5, float %sum1)
  %p2 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 2
  %a2 = load <8 x half>, ptr addrspace(3) %p2
  %m2 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a2, <8 x half> %b, <4 x float> %acc2, i32 0, i32 0, i32 0)
  %x2 = extractelement <4 x float> %acc6, i32 2
  %y2 = fsub float %x2, %sum2
  %e2 = call float @llvm.amdgcn.exp2.f32(float %y2)
  %s2 = call float @llvm.fma.f32(float %e2, float 0.5, float %sum2)
  %p3 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 3
  %a3 = load <8 x half>, ptr addrspace(3) %p3
  %m3 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a3, <8 x half> %b, <4 x float> %acc3, i32 0, i32 0, i32 0)
  %x3 = extractelement <4 x float> %acc7, i32 3
  %y3 = fsub float %x3, %sum3
  %e3 = call float @llvm.amdgcn.exp2.f32(float %y3)
  %s3 = call float @llvm.fma.f32(float %e3, float 0.5, float %sum3)
  %p4 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 4
  %a4 = load <8 x half>, ptr addrspace(3) %p4
  %m4 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a4, <8 x half> %b, <4 x float> %acc4, i32 0, i32 0, i32 0)
  %x4 = extractelement <4 x float> %m0, i32 0
  %y4 = fsub float %x4, %sum4
  %e4 = call float @llvm.amdgcn.exp2.f32(float %y4)
  %s4 = call float @llvm.fma.f32(float %e4, float 0.5, float %sum4)
  %p5 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 5
  %a5 = load <8 x half>, ptr addrspace(3) %p5
  %m5 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a5, <8 x half> %b, <4 x float> %acc5, i32 0, i32 0, i32 0)
  %x5 = extractelement <4 x float> %m1, i32 1
  %y5 = fsub float %x5, %sum5
  %e5 = call float @llvm.amdgcn.exp2.f32(float %y5)
  %s5 = call float @llvm.fma.f32(float %e5, float 0.5, float %sum5)
  %p6 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 6
  %a6 = load <8 x half>, ptr addrspace(3) %p6
  %m6 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a6, <8 x half> %b, <4 x float> %acc6, i32 0, i32 0, i32 0)
  %x6 = extractelement <4 x float> %m2, i32 2
  %y6 = fsub float %x6, %sum6
  %e6 = call float @llvm.amdgcn.exp2.f32(float %y6)
  %s6 = call float @llvm.fma.f32(float %e6, float 0.5, float %sum6)
  %p7 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 7
  %a7 = load <8 x half>, ptr addrspace(3) %p7
  %m7 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a7, <8 x half> %b, <4 x float> %acc7, i32 0, i32 0, i32 0)
  %x7 = extractelement <4 x float> %m3, i32 3
  %y7 = fsub float %x7, %sum7
  %e7 = call float @llvm.amdgcn.exp2.f32(float %y7)
  %s7 = call float @llvm.fma.f32(float %e7, float 0.5, float %sum7)
  %p8 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 8
  %a8 = load <8 x half>, ptr addrspace(3) %p8
  %m8 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a8, <8 x half> %b, <4 x float> %m0, i32 0, i32 0, i32 0)
  %x8 = extractelement <4 x float> %m4, i32 0
  %y8 = fsub float %x8, %s0
  %e8 = call float @llvm.amdgcn.exp2.f32(float %y8)
  %s8 = call float @llvm.fma.f32(float %e8, float 0.5, float %s0)
  %p9 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 9
  %a9 = load <8 x half>, ptr addrspace(3) %p9
  %m9 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a9, <8 x half> %b, <4 x float> %m1, i32 0, i32 0, i32 0)
  %x9 = extractelement <4 x float> %m5, i32 1
  %y9 = fsub float %x9, %s1
  %e9 = call float @llvm.amdgcn.exp2.f32(float %y9)
  %s9 = call float @llvm.fma.f32(float %e9, float 0.5, float %s1)
  %p10 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 10
  %a10 = load <8 x half>, ptr addrspace(3) %p10
  %m10 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a10, <8 x half> %b, <4 x float> %m2, i32 0, i32 0, i32 0)
  %x10 = extractelement <4 x float> %m6, i32 2
  %y10 = fsub float %x10, %s2
  %e10 = call float @llvm.amdgcn.exp2.f32(float %y10)
  %s10 = call float @llvm.fma.f32(float %e10, float 0.5, float %s2)
  %p11 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 11
  %a11 = load <8 x half>, ptr addrspace(3) %p11
  %m11 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a11, <8 x half> %b, <4 x float> %m3, i32 0, i32 0, i32 0)
  %x11 = extractelement <4 x float> %m7, i32 3
  %y11 = fsub float %x11, %s3
  %e11 = call float @llvm.amdgcn.exp2.f32(float %y11)
  %s11 = call float @llvm.fma.f32(float %e11, float 0.5, float %s3)
  %p12 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 12
  %a12 = load <8 x half>, ptr addrspace(3) %p12
  %m12 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a12, <8 x half> %b, <4 x float> %m4, i32 0, i32 0, i32 0)
  %x12 = extractelement <4 x float> %m8, i32 0
  %y12 = fsub float %x12, %s4
  %e12 = call float @llvm.amdgcn.exp2.f32(float %y12)
  %s12 = call float @llvm.fma.f32(float %e12, float 0.5, float %s4)
  %p13 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 13
  %a13 = load <8 x half>, ptr addrspace(3) %p13
  %m13 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a13, <8 x half> %b, <4 x float> %m5, i32 0, i32 0, i32 0)
  %x13 = extractelement <4 x float> %m9, i32 1
  %y13 = fsub float %x13, %s5
  %e13 = call float @llvm.amdgcn.exp2.f32(float %y13)
  %s13 = call float @llvm.fma.f32(float %e13, float 0.5, float %s5)
  %p14 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 14
  %a14 = load <8 x half>, ptr addrspace(3) %p14
  %m14 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a14, <8 x half> %b, <4 x float> %m6, i32 0, i32 0, i32 0)
  %x14 = extractelement <4 x float> %m10, i32 2
  %y14 = fsub float %x14, %s6
  %e14 = call float @llvm.amdgcn.exp2.f32(float %y14)
  %s14 = call float @llvm.fma.f32(float %e14, float 0.5, float %s6)
  %p15 = getelementptr <8 x half>, ptr addrspace(3) %row, i32 15
  %a15 = load <8 x half>, ptr addrspace(3) %p15
  %m15 = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a15, <8 x half> %b, <4 x float> %m7, i32 0, i32 0, i32 0)
  %x15 = extractelement <4 x float> %m11, i32 3
  %y15 = fsub float %x15, %s7
  %e15 = call float @llvm.amdgcn.exp2.f32(float %y15)
  %s15 = call float @llvm.fma.f32(float %e15, float 0.5, float %s7)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  store volatile <4 x float> %m8, ptr addrspace(1) %out
  store volatile <4 x float> %m9, ptr addrspace(1) %out
  store volatile <4 x float> %m10, ptr addrspace(1) %out
  store volatile <4 x float> %m11, ptr addrspace(1) %out
  store volatile <4 x float> %m12, ptr addrspace(1) %out
  store volatile <4 x float> %m13, ptr addrspace(1) %out
  store volatile <4 x float> %m14, ptr addrspace(1) %out
  store volatile <4 x float> %m15, ptr addrspace(1) %out
  store volatile float %s8, ptr addrspace(1) %out
  store volatile float %s9, ptr addrspace(1) %out
  store volatile float %s10, ptr addrspace(1) %out
  store volatile float %s11, ptr addrspace(1) %out
  store volatile float %s12, ptr addrspace(1) %out
  store volatile float %s13, ptr addrspace(1) %out
  store volatile float %s14, ptr addrspace(1) %out
  store volatile float %s15, ptr addrspace(1) %out
  ret void
}
attributes #0 = { "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1,1" }
