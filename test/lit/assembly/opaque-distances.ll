; Nobody pads after a matrix instruction in opaque assembly. Whatever distance to
; its consumer the author saw in stock's code is still there, also in the
; next block.

; RUN: %stock -mcpu=gfx950 < %s | sed -n '/ASMSTART/,/v_max_f32/p' > %t.stock
; RUN: %coexec -mcpu=gfx950 %remarks < %s 2> %t.err | sed -n '/ASMSTART/,/v_max_f32/p' | diff %t.stock -
; RUN: FileCheck %s --check-prefix=GAP < %t.stock
; RUN: FileCheck %s < %t.err

; GAP: v_mfma
; GAP: v_exp_f32
; GAP: v_max_f32
; CHECK: (the statement 'product: v_mfma{{.*}}' has a label or a directive, so it may rely on stock's registers and distances)
; CHECK-NOT: pre-RA

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(3) %lds, float %x, i1 %c) {
  %a = load <8 x half>, ptr addrspace(3) %lds
  %seen = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x32.f16(<8 x half> %a, <8 x half> %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %hidden = call <4 x float> asm sideeffect "product: v_mfma_f32_16x16x32_f16 $0, $1, $1, 0", "=v,v"(<8 x half> %a)
  br i1 %c, label %next, label %exit
next:
  %e1 = call float @llvm.amdgcn.exp2.f32(float %x)
  %e2 = call float @llvm.amdgcn.exp2.f32(float %e1)
  %e3 = call float @llvm.amdgcn.exp2.f32(float %e2)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %lane = extractelement <4 x float> %hidden, i32 0
  %most = call nnan float @llvm.maxnum.f32(float %lane, float %e3)
  store volatile float %most, ptr addrspace(1) %out
  br label %exit
exit:
  store volatile <4 x float> %seen, ptr addrspace(1) %out
  ret void
}
