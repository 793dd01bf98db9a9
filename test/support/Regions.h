//===- Regions.h - Regions for tests and benchmarks -------------*- C++ -*-===//

#ifndef COEXEC_TEST_REGIONS_H
#define COEXEC_TEST_REGIONS_H

#include "coexec/Model/Simulation/Steps.h"
#include "coexec/Schedule/Problem/Region.h"

namespace coexec::test {

constexpr llvm::StringRef Mfma = "V_MFMA_F32_16X16X32_F16_e64";
constexpr llvm::StringRef Wmma = "V_WMMA_F32_16X16X32_F16_w32_twoaddr";
constexpr llvm::StringRef Add = "V_ADD_F32_e32";

RegisterRange vgprs(uint32_t First, uint16_t Count = 1);

/// The third source of a matrix instruction is its accumulator.
Instruction instruction(const Gpu &G, llvm::StringRef Opcode,
                        llvm::ArrayRef<RegisterRange> Writes = {},
                        llvm::ArrayRef<RegisterRange> Reads = {});

/// One block, with a generous budget.
Region regionOf(const Gpu &G, std::vector<Instruction> Code, bool IsLoop,
                std::vector<RegisterRange> Live = {});

/// A gfx950 loop that reads \p Tiles fragments of each factor from LDS, all at
/// first, and then multiplies each pair.
Region gemmLoop(unsigned Tiles);

/// A gfx950 loop of independent products and nothing else.
Region matrixOnlyLoop(unsigned Products);

/// Any mix of work, on any GPU, with reused and partly written tuples.
Region randomRegion(unsigned Seed, unsigned Size);

/// Reads a sequence such as "M V*3 ( R128 M )*2 Wl0 B", in the notation of
/// test/data/measured-loops.json.
StepList stepsOf(const Gpu &G, llvm::StringRef Matrix,
                 llvm::StringRef Sequence);

} // namespace coexec::test

#endif // COEXEC_TEST_REGIONS_H
