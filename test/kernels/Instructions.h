//===- Instructions.h - What the wave instructions compute ------*- C++ -*-===//
//
/// \file
/// The instructions that move data between lanes, as one lane sees them. They
/// share no code with hip-kernels/, so that each layout is stated twice.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_KERNELS_INSTRUCTIONS_H
#define COEXEC_TEST_KERNELS_INSTRUCTIONS_H

#include <cstdint>
#include <span>

namespace emulated {

enum class Fp8Format { Fnuz, Ocp };

/// The value of an E4M3 number.
float decodeFp8(uint8_t Bits, Fp8Format Format);

/// Returns the \p Value that lane \p Source offers.
uint32_t readLane(unsigned Source, uint32_t Value);

/// Adds A * B to \p C: a 32 x 32 MFMA in a wave of 64, or a 16 x 16 WMMA in a
/// wave of 32. The spans hold this lane's registers.
void multiplyMatrices(std::span<const float> A, std::span<const float> B,
                      std::span<float> C);

/// The same for RDNA 3's WMMA, in which two lanes each hold the whole of a row.
void multiplyWholeRows(std::span<const float> A, std::span<const float> B,
                       std::span<float> C);

/// ds_read_b64_tr_b16 if \p Result has 4 elements, or ds_load_tr16_b128 if 8.
void loadTransposed(const void *Address, std::span<uint16_t> Result);

} // namespace emulated

#endif // COEXEC_TEST_KERNELS_INSTRUCTIONS_H
