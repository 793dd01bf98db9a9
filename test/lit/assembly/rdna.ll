; The hazards of gfx11 and gfx12 that end only with a wait are repaired too.

; RUN: %stock -mcpu=gfx1100 < %s | not coexec-analyze --verify | FileCheck %s --check-prefix=TRANS
; RUN: %coexec -mcpu=gfx1100 < %s | coexec-analyze --verify
; RUN: sed 's/<16 x half>/<8 x half>/g' %s > %t.gfx12.ll
; RUN: %stock -mcpu=gfx1201 < %t.gfx12.ll | not coexec-analyze --verify | FileCheck %s --check-prefix=SGPR
; RUN: %coexec -mcpu=gfx1201 < %t.gfx12.ll | coexec-analyze --verify

; TRANS: wait states after {{.*}}v_exp_f32
; SGPR: it needs an s_wait_alu

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, <16 x half> %a, float %x, i32 %n) {
  %product = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16(<16 x half> %a, <16 x half> %a, <8 x float> zeroinitializer)
  store volatile <8 x float> %product, ptr addrspace(1) %out
  %read = call float asm sideeffect "v_add_f32 $0, $1, $2", "=v,s,v"(i32 %n, float %x)
  %next = call i32 asm sideeffect "s_add_u32 $0, $0, 1", "=s,0,~{scc}"(i32 %n)
  %power = call float asm sideeffect "v_exp_f32 $0, $1", "=v,v"(float %read)
  %bits = bitcast i32 %next to float
  %sum = fadd float %power, %bits
  store volatile float %sum, ptr addrspace(1) %out
  ret void
}
