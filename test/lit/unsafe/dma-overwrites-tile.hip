// A load into LDS describes one lane's bytes but writes 64 lanes' worth, so alias analysis calls reads of the
// upper half disjoint. Both reads of a tile must come before the load that refills it.

// DEFINE: %{build} = %hipcc --offload-arch=gfx950 -S %s -o %t.s
// DEFINE: %{rule} = %python %inputs/final_code_rules.py read_before_refill < %t.s
// RUN: %{build} %coexec-in-clang && %{rule} | grep holds && coexec-analyze --verify %t.s
// RUN: %{build} %coexec-in-clang -mllvm -coexec-effort=fast && %{rule} | grep holds && coexec-analyze --verify %t.s

typedef _Float16 h8 __attribute__((ext_vector_type(8)));
typedef float f16 __attribute__((ext_vector_type(16)));
#define L __attribute__((address_space(3)))
extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 64), amdgpu_waves_per_eu(1, 1)))
void k(const h8 *a, const h8 *b, f16 *c, int n) {
  __attribute__((shared)) h8 tile[4][64];
  unsigned l = __builtin_amdgcn_workitem_id_x();
  f16 acc = {}; h8 y = b[l];
  auto rsrc = __builtin_amdgcn_make_buffer_rsrc((void *)a, 0, 0x7fffffff, 0x27000);
  for (int j = 0; j < 4; ++j) __builtin_amdgcn_raw_ptr_buffer_load_lds(rsrc, (L void *)tile[j], 16, l * 16, j * 1024, 0, 0);
#pragma nounroll
  for (int i = 1; i < n; ++i) {
    __builtin_amdgcn_s_waitcnt(0x0f70);            // vmcnt(0): the tile has landed
    for (int j = 0; j < 4; ++j) {
      acc = __builtin_amdgcn_mfma_f32_32x32x16_f16(tile[j][l / 2], y, acc, 0, 0, 0);
      acc = __builtin_amdgcn_mfma_f32_32x32x16_f16(tile[j][32 + l / 2], y, acc, 0, 0, 0);
    }
    for (int j = 0; j < 4; ++j) __builtin_amdgcn_raw_ptr_buffer_load_lds(rsrc, (L void *)tile[j], 16, l * 16, (i * 4 + j) * 1024, 0, 0);
  }
  c[l] = acc;
}
