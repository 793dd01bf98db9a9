// --kernel takes the names that launch files take.

// RUN: %hipcc --offload-arch=gfx950 -S %s -o %t.s
// RUN: coexec-analyze --json --kernel='gemm<float>' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='gemm<float>(float*)' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='void gemm<float>' %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel=_Z4gemmIfEvPT_ %t.s | FileCheck %s
// RUN: coexec-analyze --json --kernel='*< float >' %t.s | FileCheck %s
// RUN: coexec-analyze --kernel=gemm %t.s | grep -c 'on gfx950' | grep -x 2
// RUN: not coexec-analyze --kernel='gemm<f' %t.s 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %hipcc --offload-arch=gfx950 -DLONG -S %s -o - | coexec-analyze | FileCheck %s --check-prefix=LONG

// CHECK-NOT: "name":
// CHECK:     "name": "_Z4gemmIfEvPT_"
// CHECK-NOT: "name":
// NONE: it has no kernel 'gemm<f', only gemm<float>; gemm<int>
// LONG: {{^}}wide<4>#{{[0-9a-f]+}} on gfx950

template <typename T> __attribute__((global)) void gemm(T *Out) { *Out = 1; }
template __attribute__((global)) void gemm<float>(float *);
template __attribute__((global)) void gemm<int>(int *);

#ifdef LONG
using Four = float __attribute__((ext_vector_type(4)));
template <int N> __attribute__((global)) void wide(Four *A, Four *B, Four *C, Four *D, Four *E) { *A = *E; }
template __attribute__((global)) void wide<4>(Four *, Four *, Four *, Four *, Four *);
#endif
