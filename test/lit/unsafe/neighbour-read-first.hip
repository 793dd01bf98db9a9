// Each lane writes its slot of LDS and then reads its neighbour's. Stock's pre-RA scheduler lifts the read over the write,
// and only its post-RA scheduler puts it back.

// DEFINE: %{build} = %hipcc --offload-arch=gfx942 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py writes_before_reads < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=max && %{rule} | grep holds && coexec-analyze --verify %t.s

// Another strategy of LLVM's leaves the read first, unless we have had a hand in choosing it.
// DEFINE: %{other} = %{build} %coexec-in-clang -DSTRATEGY='__attribute__((annotate("amdgpu-sched-strategy=iterative-ilp")))'
// RUN: %{other} -mllvm -coexec-repair && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %if !llvm-23 %{ %{other} && %{rule} | grep broken %}
// RUN: %{build} %coexec-in-clang -mllvm -coexec-also-try=iterative-ilp && %{rule} | grep holds

#ifndef STRATEGY
#define STRATEGY
#endif
typedef int Int4 __attribute__((ext_vector_type(4)));
#define PRODUCT(A, B, C) __builtin_amdgcn_mfma_i32_16x16x32_i8(__builtin_bit_cast(long, A.xy), __builtin_bit_cast(long, B.xy), C, 0, 0, 0)
extern "C" STRATEGY __attribute__((global, amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(1, 1)))
void k(const Int4 *In, Int4 *Out, unsigned Trips) {
  __attribute__((shared)) Int4 Tile[65];
  unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Tile[Lane + 1] = 0;
  Int4 Seen = In[Lane], A = In[Lane + 64], Noise = In[Lane + 128], B = In[Lane + 192], Sum = 0;
#pragma nounroll
  for (unsigned I = 0; I < Trips; ++I) {
    __builtin_amdgcn_wave_barrier();
    Tile[Lane] = Sum;
    Seen += Tile[Lane + 1];
    Noise ^= B + 1;
    Sum = PRODUCT(A, A, Sum);
    Sum = PRODUCT(B, A, Sum);
  }
  Int4 All = Seen + A + Noise + B;
  Out[Lane] = Sum + Seen.x;
  Out[Lane + 999] = All.x + All.y + All.z + All.w;
}
