// LLVM's si-wqm crashes where it has to change EXEC at a debug instruction, even in a block that keeps its order.

// RUN: %hipcc --offload-arch=gfx942 -S %s -o %t.s %coexec-in-clang -Werror -g
// RUN: coexec-analyze --verify %t.s

typedef int Int4 __attribute__((ext_vector_type(4)));
typedef int Acc __attribute__((ext_vector_type(4)));
#define PRODUCT(A, B, C) __builtin_amdgcn_mfma_i32_16x16x32_i8(__builtin_bit_cast(long, A.xy), __builtin_bit_cast(long, B.zw), C, 0, 0, 0)
extern "C" __attribute__((device)) int setInactive(int, int) __asm("llvm.amdgcn.set.inactive.i32");
extern "C" __attribute__((device)) int wholeWave(int) __asm("llvm.amdgcn.strict.wwm.i32");
static __attribute__((device, always_inline)) int pairSum(int Value) {
  int Part = setInactive(Value, 0);
  Part += __builtin_amdgcn_update_dpp(0, Part, 0xb1, 15, 15, false);
  return wholeWave(Part);
}
extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(1, 1)))
void k(const Int4 *In, Acc *Out, unsigned Trips) {
  __attribute__((shared)) Int4 Tile[64];
  unsigned Lane = __builtin_amdgcn_workitem_id_x();
  int Mine = Lane * 3, Total = 0;
  Int4 X = In[Lane], Y = Tile[Lane] = X + 1;
  Acc Sum = 0, Other = 0;
#pragma nounroll
  for (unsigned I = 0; I < Trips; ++I) {
    Total += pairSum(Lane + Trips);
    X = In[I * 64 + Lane];
    Y = Tile[Lane ^ I % 4];
    Mine += X.x;
    Other = PRODUCT(Y, Y, Other);
    Total += pairSum(Mine);
    Sum = PRODUCT(X, X, Sum);
    Sum = PRODUCT(X, Y, Sum);
  }
  Out[Lane] = Sum + Other + Total;
}
