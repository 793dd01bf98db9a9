// A request that can do nothing gets an error or one warning, on each route.

// DEFINE: %{clang} = -x hip -O3 -nogpuinc -nogpulib --offload-device-only --offload-arch=gfx942 %s -o %t.o
// RUN: %hipcc --offload-arch=gfx942 -emit-llvm -c --no-gpu-bundle-output %s -o %t.bc
// DEFINE: %{llc} = %coexec -coexec-effort=fast %t.bc -o /dev/null 2>&1
// DEFINE: %{once} = FileCheck %s --implicit-check-not=warning --check-prefix

// RUN: not %{llc} -coexec-trips=0 -coexec-block-size=0 -coexec-waves=0 | FileCheck %s --check-prefix=ZERO
// ZERO: error: {{.*}}coexec-block-size is '0', but must be at least 1; coexec-trips is '0', but must be a count {{.*}}; coexec-waves is '0'
// RUN: not %{llc} -coexec-block-size=1025 | FileCheck %s --check-prefix=HUGE
// HUGE: error: {{.*}}coexec-block-size is '1025', but must be a whole number up to 1024

// A flag speaks of all the kernels, so only those that it cannot fit do without it.
// RUN: %{llc} -coexec-block-size=1024 | %{once}=LARGE
// RUN: coexec-cc -coexec-block-size=1024 clang %{clang} 2>&1 | %{once}=LARGE
// LARGE: warning: {{.*}}'narrow': coexec-block-size=1024 is ignored, since its workgroups have 128 to 256 work-items
// RUN: %{llc} -coexec-block-size=64 | %{once}=SMALL
// SMALL: warning: {{.*}}'narrow': coexec-block-size=64 is ignored
// RUN: %{llc} -pass-remarks=coexec | grep 'narrow: chose' > %t.unstated
// RUN: %{llc} -pass-remarks=coexec -coexec-block-size=1024 | grep 'narrow: chose' | diff %t.unstated -
// RUN: %{llc} -coexec-block-size=256 -coexec-dynamic-lds=65536 | not grep .

// RUN: %{llc} -coexec-dynamic-lds=65537 | %{once}=LDS
// LDS-COUNT-2: warning: {{.*}}no launch can have coexec-dynamic-lds=65537, since gfx942 has 65536 bytes of LDS

// RUN: echo '{"version": 1, "gfx950": {"lds_latency": 60}}' > %t.json
// RUN: %{llc} -coexec-model=%t.json | %{once}=MODEL
// RUN: coexec-cc -coexec-model=%t.json clang %{clang} 2>&1 | %{once}=MODEL
// RUN: %hipcc --offload-arch=gfx942 -emit-llvm -c --no-gpu-bundle-output %s -o %t.marked.bc -fpass-plugin=%plugin \
// RUN:   -mllvm -amdgpu-sched-strategy=coexec -mllvm -coexec-model=%t.json
// RUN: %lld -shared %t.marked.bc -o %t.hsaco --load-pass-plugin=%plugin --lto-partitions=3 2>&1 | %{once}=MODEL
// MODEL: warning: {{.*}}.json' has no section for gfx942, so the built-in model applies
// RUN: echo '{"version": 1, "gfx950": {}, "gfx942": {"lds_latency": 60}}' > %t.json
// RUN: %{llc} -coexec-model=%t.json | not grep .

// RUN: %loaded -amdgpu-sched-strategy=max_ilp %t.bc -o /dev/null 2>&1 | %{once}=STRATEGY
// STRATEGY: warning: {{.*}}'max_ilp' is no strategy that we know of

typedef float Tile __attribute__((ext_vector_type(4)));

#define KERNEL(Least, Most) extern "C" __attribute__((global, amdgpu_flat_work_group_size(Least, Most))) void

KERNEL(128, 256) narrow(Tile *C, float A) { *C = __builtin_amdgcn_mfma_f32_16x16x4f32(A, A, *C, 0, 0, 0); }
KERNEL(1, 1024) wide(Tile *C, float A) { *C = __builtin_amdgcn_mfma_f32_16x16x4f32(A, A, *C, 0, 0, 0); }
KERNEL(128, 128) clear(Tile *C) { *C = Tile{}; }
