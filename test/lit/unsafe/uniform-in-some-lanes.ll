; LLVM calls the pointer %pp uniform, though only some lanes hold its value. A scalar load would take lane 0's.

; RUN: %unguarded -mcpu=gfx942 %remarks < %s 2>&1 | FileCheck %s
; CHECK-NOT: loads scalar, since
; CHECK: s_endpgm

define amdgpu_kernel void @undef(ptr addrspace(1) %rows, ptr addrspace(1) %list, ptr addrspace(1) %pages, ptr addrspace(1) %out, i32 %n) "amdgpu-flat-work-group-size"="64,64" {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %ok = icmp ugt i32 %lane, 4
  br label %loop
loop:
  %k = phi i32 [0, %entry], [%k1, %join]
  %sum = phi <4 x float> [zeroinitializer, %entry], [%s, %join]
  call void @llvm.amdgcn.s.waitcnt(i32 3952)
  br i1 %ok, label %then, label %join
then:
  %lp = getelementptr i32, ptr addrspace(1) %list, i32 %k
  %j0 = load i32, ptr addrspace(1) %lp
  br label %join
join:
  %j = phi i32 [undef, %loop], [%j0, %then]
  %f = freeze i32 %j
  %m = and i32 %f, 255
  %pp = getelementptr i32, ptr addrspace(1) %pages, i32 %m
  %p = load i32, ptr addrspace(1) %pp
  %p2 = and i32 %p, 255
  %r = select i1 %ok, i32 %p2, i32 0
  %r2 = add i32 %r, %lane
  %rp = getelementptr <4 x half>, ptr addrspace(1) %rows, i32 %r2
  %a = load <4 x half>, ptr addrspace(1) %rp
  %s = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %sum, i32 0, i32 0, i32 0)
  %k1 = add i32 %k, 1
  %c = icmp slt i32 %k1, %n
  br i1 %c, label %loop, label %exit
exit:
  %op = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %lane
  store <4 x float> %s, ptr addrspace(1) %op
  ret void
}
