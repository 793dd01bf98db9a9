//===- Builtins.h - Clang's AMDGPU builtins, on the host --------*- C++ -*-===//
//
/// \file
/// Included ahead of a kernel, this lets it compile as plain C++. Only the
/// builtins of the GPU under test exist, and only with the modifiers that the
/// kernels use: any other traps.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_KERNELS_BUILTINS_H
#define COEXEC_TEST_KERNELS_BUILTINS_H

#include "Gpu.h"
#include "Instructions.h"
#include "Kernels.h"
#include "Workgroup.h"
#include <array>
#include <bit>

#define COEXEC_DEVICE inline
#define COEXEC_SHARED EMULATED_LDS
#define COEXEC_KERNEL(Threads, WavesPerSimd) extern "C"

namespace emulated {

template <typename T, unsigned Size>
using Vector = T __attribute__((ext_vector_type(Size)));
template <unsigned Size> using Halves = Vector<_Float16, Size>;
template <unsigned Size> using Floats = Vector<float, Size>;
template <unsigned Size> using Words = Vector<int, Size>;
using Lds = __attribute__((address_space(3))) const void;

inline unsigned lane() { return position().Thread % Target.WaveSize; }

template <typename... Modifier> void requireZero(Modifier... Modifiers) {
  if ((Modifiers || ...))
    __builtin_trap();
}

template <unsigned Size> std::array<float, Size> widen(Halves<Size> Packed) {
  return std::bit_cast<std::array<float, Size>>(
      __builtin_convertvector(Packed, Floats<Size>));
}

template <typename Packed> auto widenFp8(Packed Bits) {
  std::array<float, sizeof(Bits)> Values;
  auto Bytes = std::bit_cast<std::array<uint8_t, sizeof(Bits)>>(Bits);
  for (unsigned I = 0; I < Bytes.size(); ++I)
    Values[I] = decodeFp8(Bytes[I], Target.Fp8);
  return Values;
}

template <unsigned Size>
Floats<Size> product(std::span<const float> A, std::span<const float> B,
                     Floats<Size> C,
                     decltype(multiplyMatrices) Multiply = multiplyMatrices) {
  auto Sum = std::bit_cast<std::array<float, Size>>(C);
  Multiply(A, B, Sum);
  return std::bit_cast<Floats<Size>>(Sum);
}

template <unsigned Size> Halves<Size> transposed(Lds *Address) {
  std::array<uint16_t, Size> Bits;
  loadTransposed((const void *)Address, Bits);
  return std::bit_cast<Halves<Size>>(Bits);
}

/// Swaps the odd rows of \p First with the even rows of \p Second.
inline Vector<unsigned, 2> swapRows(unsigned RowLength, unsigned First,
                                    unsigned Second) {
  bool InOddRow = lane() & RowLength;
  unsigned Other = readLane(lane() ^ RowLength, InOddRow ? First : Second);
  return {InOddRow ? Other : First, InOddRow ? Second : Other};
}

} // namespace emulated

inline unsigned __builtin_amdgcn_workgroup_id_x() {
  return emulated::position().WorkgroupX;
}
inline unsigned __builtin_amdgcn_workgroup_id_y() {
  return emulated::position().WorkgroupY;
}
inline unsigned __builtin_amdgcn_workitem_id_x() {
  return emulated::position().Thread;
}

/// Threads take turns, so memory is always in order.
inline void __builtin_amdgcn_fence(int, const char *, const char *) {}
inline void __builtin_amdgcn_s_barrier() { emulated::waitForWorkgroup(); }

inline float __builtin_amdgcn_exp2f(float X) { return __builtin_exp2f(X); }
inline float __builtin_amdgcn_rcpf(float X) { return 1 / X; }
inline float __builtin_amdgcn_rsqf(float X) { return 1 / __builtin_sqrtf(X); }

/// Only row_ror, which rotates each row of 16 lanes.
inline int __builtin_amdgcn_update_dpp(int /*Old*/, int Value, unsigned Control,
                                       unsigned RowMask, unsigned BankMask,
                                       bool /*BoundCtrl*/) {
  using namespace emulated;
  requireZero(Control < 0x121, Control > 0x12f, RowMask ^ 0xf, BankMask ^ 0xf);
  return readLane(lane() / 16 * 16 + (lane() - Control) % 16, Value);
}

#if defined(__gfx90a__) || defined(__gfx942__)

inline int __builtin_amdgcn_ds_bpermute(int Address, int Value) {
  return emulated::readLane(Address / 4, Value);
}

inline auto __builtin_amdgcn_mfma_f32_32x32x8f16(emulated::Halves<4> A,
                                                 emulated::Halves<4> B,
                                                 emulated::Floats<16> C,
                                                 auto... Modifiers) {
  using namespace emulated;
  requireZero(Modifiers...);
  return product(widen(A), widen(B), C);
}

inline auto __builtin_amdgcn_mfma_f32_32x32x16_fp8_fp8(long A, long B,
                                                       emulated::Floats<16> C,
                                                       auto... Modifiers) {
  using namespace emulated;
  requireZero(Modifiers...);
  return product(widenFp8(A), widenFp8(B), C);
}

#elif defined(__gfx950__)

inline auto __builtin_amdgcn_permlane32_swap(unsigned First, unsigned Second,
                                             auto... Modifiers) {
  emulated::requireZero(Modifiers...);
  return emulated::swapRows(32, First, Second);
}

inline auto __builtin_amdgcn_ds_read_tr16_b64_v4f16(emulated::Lds *Address) {
  return emulated::transposed<4>(Address);
}

inline auto __builtin_amdgcn_mfma_f32_32x32x16_f16(emulated::Halves<8> A,
                                                   emulated::Halves<8> B,
                                                   emulated::Floats<16> C,
                                                   auto... Modifiers) {
  using namespace emulated;
  requireZero(Modifiers...);
  return product(widen(A), widen(B), C);
}

inline auto __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(
    emulated::Words<8> A, emulated::Words<8> B, emulated::Floats<16> C,
    auto... FormatsAndScales) {
  using namespace emulated;
  requireZero(FormatsAndScales...);
  return product(widenFp8(A), widenFp8(B), C);
}

#elif defined(__GFX11__)

inline auto __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(emulated::Halves<16> A,
                                                       emulated::Halves<16> B,
                                                       emulated::Floats<8> C) {
  using namespace emulated;
  return product(widen(A), widen(B), C, multiplyWholeRows);
}

#elif defined(__gfx1201__)

inline auto __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(
    emulated::Halves<8> A, emulated::Halves<8> B, emulated::Floats<8> C) {
  using namespace emulated;
  return product(widen(A), widen(B), C);
}

#elif defined(__gfx1250__)

inline auto __builtin_amdgcn_permlane16_swap(unsigned First, unsigned Second,
                                             auto... Modifiers) {
  emulated::requireZero(Modifiers...);
  return emulated::swapRows(16, First, Second);
}

inline auto __builtin_amdgcn_ds_load_tr16_b128_v8f16(emulated::Lds *Address) {
  return emulated::transposed<8>(Address);
}

inline auto __builtin_amdgcn_wmma_f32_16x16x32_f16(
    bool NegateA, emulated::Halves<16> A, bool NegateB, emulated::Halves<16> B,
    short ModifyC, emulated::Floats<8> C, auto... Reuse) {
  using namespace emulated;
  requireZero(NegateA, NegateB, ModifyC, Reuse...);
  return product(widen(A), widen(B), C);
}

inline auto __builtin_amdgcn_wmma_f32_16x16x128_fp8_fp8(emulated::Words<16> A,
                                                        emulated::Words<16> B,
                                                        short ModifyC,
                                                        emulated::Floats<8> C,
                                                        auto... Reuse) {
  using namespace emulated;
  requireZero(ModifyC, Reuse...);
  return product(widenFp8(A), widenFp8(B), C);
}

#endif

#endif // COEXEC_TEST_KERNELS_BUILTINS_H
