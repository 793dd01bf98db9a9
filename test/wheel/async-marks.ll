; Products fill the time for which the wave would wait. The copy stays ahead of its mark, and the read behind the wait.

; CHECK-LABEL: %loop
; CHECK:      global_load_lds_dwordx4
; CHECK-NOT:  global_load_lds_dwordx4
; CHECK:      ; asyncmark
; CHECK:      v_mfma
; CHECK:      ; wait_asyncmark(0)
; CHECK-NOT:  ds_read
; CHECK:      s_waitcnt vmcnt(0)
; CHECK:      ds_read

target triple = "amdgcn-amd-amdhsa"

@tile = addrspace(3) global [64 x <8 x half>] poison

define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %trips) #0 {
entry:
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <8 x half>, ptr addrspace(3) @tile, i32 %lane
  %first = getelementptr <8 x half>, ptr addrspace(1) %in, i32 %lane
  %b = load <8 x half>, ptr addrspace(1) %first
  br label %loop

loop:
  %trip = phi i32 [ 0, %entry ], [ %next, %loop ]
  %from = phi ptr addrspace(1) [ %first, %entry ], [ %further, %loop ]
  %a = phi <8 x half> [ %b, %entry ], [ %fresh, %loop ]
  %sum = phi <16 x float> [ zeroinitializer, %entry ], [ %sum4, %loop ]
  %further = getelementptr <8 x half>, ptr addrspace(1) %from, i32 64
  call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %further, ptr addrspace(3) @tile, i32 16, i32 0, i32 0)
  call void @llvm.amdgcn.asyncmark()
  call void @llvm.amdgcn.wait.asyncmark(i16 0)
  %fresh = load <8 x half>, ptr addrspace(3) %own
  %sum1 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a, <8 x half> %b, <16 x float> %sum, i32 0, i32 0, i32 0)
  %sum2 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %b, <8 x half> %a, <16 x float> %sum1, i32 0, i32 0, i32 0)
  %sum3 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %a, <8 x half> %a, <16 x float> %sum2, i32 0, i32 0, i32 0)
  %sum4 = call <16 x float> @llvm.amdgcn.mfma.f32.32x32x16.f16(<8 x half> %fresh, <8 x half> %b, <16 x float> %sum3, i32 0, i32 0, i32 0)
  %next = add i32 %trip, 1
  %more = icmp ult i32 %next, %trips
  br i1 %more, label %loop, label %exit

exit:
  %to = getelementptr <16 x float>, ptr addrspace(1) %out, i32 %lane
  store <16 x float> %sum4, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "target-cpu"="gfx950" "amdgpu-flat-work-group-size"="64,64" "amdgpu-waves-per-eu"="1,1" "coexec-keep-loops" }
