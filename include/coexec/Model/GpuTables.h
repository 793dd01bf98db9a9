//===- GpuTables.h - What the tables of the GPUs share ----------*- C++ -*-===//
//
// Only lib/Model/Gpus includes this. Everything else asks allGpus or findGpu.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_GPUTABLES_H
#define COEXEC_MODEL_GPUTABLES_H

#include "coexec/Model/Gpu.h"

namespace coexec::tables {

constexpr int KiB = 1024;

/// A window in which each kind of instruction may issue from a given cycle on.
/// openFrom(8, 2, 2, 11) admits the next matrix instruction at cycle 8, memory
/// and vector instructions from cycle 2, and packed math from cycle 11.
constexpr Window openFrom(uint8_t Occupancy, uint8_t Memory, uint8_t Vector,
                          uint8_t Packed) {
  return {Occupancy, Memory, Packed, ~uint64_t{0} << Vector};
}

/// \p G under another name. The timing that is not changed afterwards is
/// assumed to carry over.
constexpr Gpu like(Gpu G, llvm::StringRef Name, unsigned ElfMachine,
                   llvm::ArrayRef<llvm::StringRef> Members = {}) {
  G.Name = Name;
  G.ElfMachine = ElfMachine;
  G.Members = Members;
  return G;
}

// Of GPUs that share their timing, the first stands for the rest where a trace
// does not name its GPU. A generic target has the smallest limits, the longest
// hazards and all the faults of its members.
llvm::ArrayRef<Gpu> cdnaGpus();
llvm::ArrayRef<Gpu> wave32Gpus();

} // namespace coexec::tables

#endif // COEXEC_MODEL_GPUTABLES_H
