// An annotation is a function attribute, and flags travel with the bitcode to a link that is given none.

// DEFINE: %{clang} = %hipcc --offload-arch=gfx950 %s
// RUN: %{clang} -S -o /dev/null -fplugin=%plugin -Rpass=coexec 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FAST --implicit-check-not=chose
// RUN: %{clang} -c -emit-llvm --no-gpu-bundle-output -o %t.bc -fpass-plugin=%plugin \
// RUN:   -mllvm -amdgpu-sched-strategy=coexec -mllvm -coexec-waves=3
// RUN: %lld -shared %t.bc -o %t.hsaco --load-pass-plugin=%plugin -mllvm -pass-remarks=coexec 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=FAST,FLAGS --implicit-check-not=chose
// FAST: chose {{.*}} (fast effort
// FLAGS: chose {{.*}} waves 3 -> 3

// RUN: not %{clang} -S -o /dev/null -fplugin=%plugin -DMISSPELT 2>&1 | FileCheck %s --check-prefix=MISSPELT
// MISSPELT: 'coexec-efort' is not a setting

typedef float Tile __attribute__((ext_vector_type(4)));

#define KERNEL(Name) \
  __attribute__((global)) void Name(Tile *C, float A) { \
    *C = __builtin_amdgcn_mfma_f32_16x16x4f32(A, A, *C, 0, 0, 0); \
  }

__attribute__((annotate("amdgpu-sched-strategy=coexec"), annotate("coexec-effort=fast"))) KERNEL(in)
__attribute__((annotate("amdgpu-sched-strategy=default"))) KERNEL(out)
KERNEL(undecided)

#ifdef MISSPELT
__attribute__((annotate("coexec-efort=max"))) KERNEL(misspelt)
#endif
