//===- Occupancy.cpp - How many waves share a SIMD ------------------------===//

#include "coexec/Model/Occupancy.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace coexec {

/// A workgroup's waves are spread over the SIMDs of one CU, or one WGP on RDNA.
constexpr unsigned SimdsPerGroup = 4;

RegisterCounts::RegisterCounts(ArrayRef<Instruction> Code) {
  for (const Instruction &I : Code)
    add(I);
}

void RegisterCounts::add(const Instruction &I) {
  for (const Operand &O : I.Operands) {
    const uint32_t End = O.Registers.end();
    if (O.Registers.File == RegisterFile::Vgpr)
      Vgprs = std::max(Vgprs, End - RegisterRange::FirstVgpr);
    else if (O.Registers.File == RegisterFile::Agpr)
      Agprs = std::max(Agprs, End - RegisterRange::FirstAgpr);
    else if (O.Registers.File == RegisterFile::Sgpr)
      Sgprs = std::max(Sgprs, End - RegisterRange::FirstSgpr);
  }
}

unsigned RegisterCounts::vector() const {
  return Agprs == 0 ? Vgprs : alignTo(Vgprs, 4) + Agprs;
}

Residency residencyOf(const Gpu &G, const Launch &L, unsigned VectorRegisters) {
  const unsigned Allocated =
      alignTo(std::max(1U, VectorRegisters), G.RegisterGranule);
  unsigned Waves =
      std::min<unsigned>(G.MaxWaves, G.VectorRegisters / Allocated);
  if (L.MaxWaves != 0)
    Waves = std::min(Waves, L.MaxWaves);

  const unsigned GroupWaves =
      L.GroupSize == 0 ? SimdsPerGroup : divideCeil(L.GroupSize, G.WaveSize);
  Residency R;
  R.WavesPerGroup = divideCeil(GroupWaves, SimdsPerGroup);
  R.Groups = Waves / R.WavesPerGroup;
  if (L.LdsBytes != 0) {
    // A workgroup of fewer than four waves occupies only some of the SIMDs.
    const unsigned Fit = G.LdsBytes / L.LdsBytes;
    R.Groups = std::min<unsigned>(
        R.Groups,
        divideCeil(Fit * std::min(GroupWaves, SimdsPerGroup), SimdsPerGroup));
  }
  R.Groups = std::max(1U, R.Groups);
  return R;
}

unsigned vectorRegisterLimit(const Gpu &G, unsigned Waves) {
  COEXEC_ASSERT(Waves != 0, "a SIMD runs at least one wave");
  return std::min<unsigned>(
      alignDown(G.VectorRegisters / Waves, G.RegisterGranule),
      G.MaxVgprs + G.MaxAgprs);
}

} // namespace coexec
