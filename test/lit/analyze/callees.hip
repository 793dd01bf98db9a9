// A call in a loop is timed with its callee's code, so a build does not gain by calling what the other inlines.

// DEFINE: %{build} = %hipcc -I %inputs --no-gpu-bundle-output -fuse-cuid=none %s
// DEFINE: %{check} = FileCheck %s --implicit-check-not='is not timed'

// The target is in a relocation, or once linked in the literal. gfx1250 adds all 64 bits at once.
// RUN: %{build} --offload-arch=gfx942 -S -o %t.s && coexec-analyze --json --kernel=calling %t.s | %{check}
// RUN: %{build} --offload-arch=gfx942 -c -o %t.called && coexec-analyze --json --kernel=calling %t.called | %{check}
// RUN: %{build} --offload-arch=gfx1250 -S -o %t.s && coexec-analyze --json --kernel=calling %t.s | %{check}
// RUN: %{build} --offload-arch=gfx1250 -c -o %t.o && coexec-analyze --json --kernel=calling %t.o | %{check}
// CHECK: v_exp_f32

// RUN: %{build} --offload-arch=gfx942 -DINLINED -c -o %t.inlined
// RUN: coexec-analyze --judge --kernel=calling %t.inlined %t.called | FileCheck %s --check-prefix=SLOWER
// SLOWER: B may not replace A: in our code, under {{.*}} memory a loop takes

// RUN: %{build} --offload-arch=gfx942 -DINDIRECT -c -o %t.o
// RUN: coexec-analyze --kernel=calling %t.o | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: the callee at +0x{{[0-9a-f]+}} is not timed

#include "kernel.inc"

static __attribute__((device, noinline)) float inner(float X) {
  UNROLL for (int I = 0; I < 16; ++I) X = __builtin_amdgcn_exp2f(X) - 1;
  return X;
}

static __attribute__((device, noinline)) float outer(float X) { return inner(X) * inner(X + 1); }

KERNEL(256) calling(f8 *Data, float (*Indirect)(float), int Steps) {
  f8 Sum = Data[TID];
  float X = outer(Sum[0]);
  _Pragma("nounroll") for (int Step = 0; Step < Steps; ++Step) {
#ifdef __gfx1250__
    Sum = __builtin_amdgcn_wmma_f32_16x16x4_f32(0, f2(X), 0, f2(X), 0, Sum, 0, 0);
#else
    Sum.lo = __builtin_amdgcn_mfma_f32_16x16x4f32(X, X, Sum.lo, 0, 0, 0);
#endif
#if defined(INLINED)
    X = __builtin_amdgcn_exp2f(X);
#elif defined(INDIRECT)
    X = Indirect(X);
#else
    X = outer(X);
#endif
  }
  Data[TID] = Sum + X;
}
