; A GPU without a model gets one warning and stock code.

; RUN: %stock -mcpu=gfx908 < %s > %t.stock
; RUN: %coexec -mcpu=gfx908 < %s 2> %t.err | diff %t.stock -
; RUN: FileCheck %s --implicit-check-not=warning < %t.err
; CHECK: warning: coexec: in function 'first': there is no timing model of 'gfx908'; keeping stock code

define <4 x float> @first(<4 x half> %a, <4 x float> %c) {
  %d = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x16f16(<4 x half> %a, <4 x half> %a, <4 x float> %c, i32 0, i32 0, i32 0)
  ret <4 x float> %d
}

define void @second() {
  ret void
}
