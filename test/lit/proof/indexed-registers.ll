; An indexed read names only its first register. The proof has to compare the others too.

; RUN: %unguarded -mcpu=gfx1201 < %s | grep v_movrels
; RUN: %unguarded -mcpu=gfx1201 -verify-machineinstrs=0 -test-allow-unproven -test-miscompile=register \
; RUN:   -test-miscompile-at=V_MUL_LO -test-miscompile-seed=1 < %s 2>&1 | grep 'not proven'

define amdgpu_kernel void @kernel(ptr addrspace(1) %data, i32 %n) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <16 x i32>, ptr addrspace(1) %data, i32 %lane
  %loaded = load <16 x i32>, ptr addrspace(1) %own
  %old = extractelement <16 x i32> %loaded, i32 7
  %new = mul i32 %old, 23
  %table = insertelement <16 x i32> %loaded, i32 %new, i32 7
  %index = and i32 %n, 15
  %picked = extractelement <16 x i32> %table, i32 %index
  store i32 %picked, ptr addrspace(1) %own
  ret void
}
