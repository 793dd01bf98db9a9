// --kernel takes the names that launch files take.

// RUN: %hipcc --offload-arch=gfx950 -S %s -o %t.s
// RUN: coexec-analyze --json --kernel='gemm<float>' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='gemm<float>(float*)' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='void gemm<float>' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel=_Z4gemmIfEvPT_ %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='*< float >' %t.s | FileCheck %s
// RUN: coexec-analyze --kernel=gemm %t.s | grep -c 'on gfx950' | grep -x 2
// RUN: not coexec-analyze --kernel='gemm<f' %t.s 2>&1 | FileCheck %s --check-prefix=NONE

// CHECK-NOT: "name":
// CHECK:     "name": "_Z4gemmIfEvPT_"
// CHECK-NOT: "name":
// NONE: it has no kernel 'gemm<f', only gemm<float>; gemm<int>

template <typename T> __attribute__((global)) void gemm(T *Out) { *Out = 1; }
template __attribute__((global)) void gemm<float>(float *);
template __attribute__((global)) void gemm<int>(int *);
