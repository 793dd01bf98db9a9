; LLVM 23 loses the copies before an empty group. Each wait is as loose as the younger copies allow.

target triple = "amdgcn-amd-amdhsa"

; CHECK-LABEL: all_groups:
; CHECK:      ; wait_asyncmark(0)
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK:      ds_read
define amdgpu_kernel void @all_groups(ptr addrspace(1) %in, ptr addrspace(3) %tile) #0 {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  %a = load float, ptr addrspace(3) %tile
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %sum, ptr addrspace(1) %in
  ret void
}

; CHECK-LABEL: all_but_one:
; CHECK:      ; wait_asyncmark(1)
; CHECK-NEXT: s_waitcnt vmcnt(1)
; CHECK:      ds_read
define amdgpu_kernel void @all_but_one(ptr addrspace(1) %in, ptr addrspace(3) %tile) #0 {
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 4, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %in, ptr addrspace(3) %tile, i32 4, i32 256, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 1)
  %a = load float, ptr addrspace(3) %tile
  %sum = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %a, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  store <4 x float> %sum, ptr addrspace(1) %in
  ret void
}

attributes #0 = { "target-cpu"="gfx950" }
