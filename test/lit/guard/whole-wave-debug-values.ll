; LLVM's si-wqm crashes where whole-wave code would start at a debug value.

; RUN: %coexec -mcpu=gfx1201 -amdgpu-expert-scheduling-mode < %s | FileCheck %s

; CHECK: s_or_saveexec_b32
; CHECK: v_mov_b32_dpp

define amdgpu_kernel void @kernel(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out, i32 %n) #0 !dbg !3 {
entry:
    #dbg_value(i32 0, !4, !DIExpression(), !7)
    #dbg_value(ptr addrspace(1) null, !5, !DIExpression(), !7)
  %pf40.0 = load <8 x half>, ptr addrspace(1) null, align 16
  br label %loop

loop:
  %pf40 = phi <8 x half> [ %pf40.0, %entry ], [ zeroinitializer, %loop ]
  %v7 = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 0, i32 273, i32 15, i32 15, i1 false)
  %v8 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %v7)
  %v9 = bitcast i32 %v8 to float
  %v46 = load <8 x half>, ptr addrspace(3) null, align 16
  %v48 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %pf40, <8 x half> %pf40, <8 x float> zeroinitializer)
  %v51 = extractelement <8 x float> %v48, i32 5
  %v52 = fptrunc float %v9 to half
  %v53 = insertelement <8 x half> poison, half %v52, i32 1
  %v55 = fptrunc float %v51 to half
  %v56 = insertelement <8 x half> poison, half %v55, i32 2
  %v74 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %v46, <8 x half> %v53, <8 x float> zeroinitializer)
  %v75 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x16.f16.v8f32.v8f16(<8 x half> %v53, <8 x half> %v56, <8 x float> %v74)
  br i1 false, label %loop, label %exit

exit:
  store volatile <8 x float> %v75, ptr addrspace(1) null, align 32
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" "amdgpu-waves-per-eu"="1" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "kernel.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "kernel", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DILocalVariable(name: "count", scope: !3, file: !1, type: !6)
!5 = !DILocalVariable(name: "base", scope: !3, file: !1, type: !6)
!6 = !DIBasicType(name: "word", size: 32, encoding: DW_ATE_unsigned)
!7 = !DILocation(line: 1, scope: !3)
