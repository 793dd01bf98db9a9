//===- Occupancy.h - How many waves share a SIMD ----------------*- C++ -*-===//
//
// Registers and LDS limit the waves that fit on a SIMD, and only whole
// workgroups can be resident. On gfx942, 160 of the 512 vector registers leave
// room for three waves. A workgroup of 512 work-items has eight waves, two for
// each of four SIMDs, so one workgroup fits and the third place stays empty.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_OCCUPANCY_H
#define COEXEC_MODEL_OCCUPANCY_H

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Instruction.h"

namespace coexec {

/// The waves on one SIMD.
struct Residency {
  unsigned Groups = 1;        ///< Workgroups, which drift apart.
  unsigned WavesPerGroup = 1; ///< These meet at their workgroup's barriers.
  /// Half of each group runs one barrier behind, as in ping-pong kernels.
  bool Staggered = false;

  unsigned waves() const { return Groups * WavesPerGroup; }
  auto operator<=>(const Residency &) const = default;
};

/// The launch bound of a kernel that states none. Any other bound is the
/// likeliest size of the workgroup.
constexpr unsigned DefaultLaunchBound = 1024;

/// What bounds a kernel's residency, apart from its registers. The first three
/// describe the likeliest launch, and the rest how a real one may differ.
struct Launch {
  unsigned GroupSize = 0; ///< Work-items; 0 if unknown.
  unsigned LdsBytes = 0;
  unsigned MaxWaves = 0; ///< Per SIMD; 0 for the GPU's own limit.
  /// The workgroup may be as small as this; 0 if it has GroupSize for certain.
  unsigned LeastGroupSize = 0;
  bool MayAddLds = false;

  /// For a kernel that takes workgroups of \p Least to \p Most work-items.
  void boundGroupSize(unsigned Least, unsigned Most);
};

/// One past the highest register of each file that allocated code names.
struct RegisterCounts {
  RegisterCounts() = default;
  explicit RegisterCounts(llvm::ArrayRef<Instruction> Code);

  void add(const Instruction &I);
  /// AGPRs follow the VGPRs in one file, from a multiple of four.
  unsigned vector() const;

  unsigned Vgprs = 0;
  unsigned Agprs = 0;
  unsigned Sgprs = 0;
};

/// The waves that fit if each uses \p VectorRegisters; at least one workgroup.
Residency residencyOf(const Gpu &G, const Launch &L, unsigned VectorRegisters);

/// The same for each launch that \p L allows. The entries for two builds of a
/// kernel correspond.
std::vector<Residency> possibleResidencies(const Gpu &G, const Launch &L,
                                           unsigned VectorRegisters);

/// The distinct pairs of corresponding entries, but for that of the likeliest
/// launch. Those with the fewest waves come first.
std::vector<std::pair<Residency, Residency>>
otherResidencies(llvm::ArrayRef<Residency> Ours,
                 llvm::ArrayRef<Residency> Theirs);

/// The most vector registers that fit as many waves as \p VectorRegisters do,
/// on every GPU that runs the code. That holds for the likeliest launch, or for
/// any size of workgroup if none is likeliest.
unsigned registersForSameWaves(const Gpu &G, const Launch &L,
                               unsigned VectorRegisters);

/// The most vector registers with which \p Waves waves still fit.
unsigned vectorRegisterLimit(const Gpu &G, unsigned Waves);

} // namespace coexec

#endif // COEXEC_MODEL_OCCUPANCY_H
