// LLVM leaves a dead COPY without its dead flag. A trial's copy of the function must lack it too.

// RUN: %hipcc --offload-arch=gfx942 -S %s -o %t.s %coexec-in-clang -Werror
// RUN: coexec-analyze --verify %t.s

typedef unsigned Words __attribute__((ext_vector_type(4)));
typedef int Int4 __attribute__((ext_vector_type(4)));
extern "C" __attribute__((global, amdgpu_flat_work_group_size(128, 256)))
void k(const Words *__restrict A, const Words *__restrict B, unsigned *__restrict Out, unsigned N, unsigned M) {
  unsigned Tid = __builtin_amdgcn_workitem_id_x(), X = Tid * 9 + M;
  auto In = __builtin_amdgcn_make_buffer_rsrc((void *)A, 0, 1 << 16, 0x27000);
  Words P = 0, Q = B[Tid + 256];
  Int4 Sum = (int)Tid;
#pragma nounroll
  for (unsigned Pass = 0; Pass < 1 + (M & 1); ++Pass) {
#pragma nounroll
    for (unsigned I = N; I-- > 0;) {
      Q = __builtin_amdgcn_raw_buffer_load_b128(In, Tid * 16 + M * 4096 + (Tid & 8) * M * 16, 0, 0);
      X = Tid * 12 + M;
    }
#pragma nounroll
    for (unsigned I = N; I-- > 0;)
#pragma nounroll
      for (unsigned J = 0; J < 2; ++J) {
        P.z = (Tid >> 3) + X;
        Sum = __builtin_amdgcn_mfma_i32_16x16x32_i8(__builtin_bit_cast(long, P.xy), __builtin_bit_cast(long, Q.zw), Sum, 0, 0, 0);
      }
    Out[Tid] += Tid * 5 + M + Sum[0];
  }
}
