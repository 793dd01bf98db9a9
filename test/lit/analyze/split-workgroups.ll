; A workgroup that is split over compute units has no LDS, so a flat load needs no LDS wait.

; RUN: %stock -mcpu=gfx942 -mattr=+tgsplit < %s > %t.s
; RUN: coexec-analyze --verify %t.s
; RUN: sed 's/tg_split 1/tg_split 0/' %t.s | not coexec-analyze --verify | grep 'lgkmcnt(0)'

; LLVM 22 reads the feature, and LLVM 23 the attribute.
define amdgpu_kernel void @kernel(ptr %from, ptr addrspace(1) %to) "amdgpu-agpr-alloc"="0" "amdgpu-tg-split" {
  %pointer = load volatile ptr, ptr %from
  %value = load i32, ptr %pointer
  store i32 %value, ptr addrspace(1) %to
  ret void
}
