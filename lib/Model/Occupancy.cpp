//===- Occupancy.cpp - How many waves share a SIMD ------------------------===//

#include "coexec/Model/Occupancy.h"
#include "coexec/Model/Targets.h"
#include "coexec/Support/Assert.h"
#include "llvm/Support/MathExtras.h"
#include <set>

using namespace llvm;

namespace coexec {

/// A workgroup's waves are spread over the SIMDs of one CU, or one WGP on RDNA.
constexpr unsigned SimdsPerGroup = 4;

void Launch::boundGroupSize(unsigned Least, unsigned Most) {
  GroupSize = Most != DefaultLaunchBound || Least == Most ? Most : 0;
  LeastGroupSize = Least == Most ? 0 : std::max(1U, Least);
}

namespace {

/// \p L, and then \p L with each number of waves that a workgroup may have.
std::vector<Launch> withEachGroupSize(const Gpu &G, Launch L) {
  std::vector<Launch> All{L};
  const unsigned Most = L.GroupSize != 0 ? L.GroupSize : DefaultLaunchBound;
  for (L.GroupSize = alignTo(L.LeastGroupSize, G.WaveSize);
       L.GroupSize != 0 && L.GroupSize <= Most; L.GroupSize += G.WaveSize)
    All.push_back(L);
  return All;
}

} // namespace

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
    const unsigned Fit = G.LdsBytes / alignTo(L.LdsBytes, G.LdsGranule);
    R.Groups = std::min<unsigned>(
        R.Groups,
        divideCeil(Fit * std::min(GroupWaves, SimdsPerGroup), SimdsPerGroup));
  }
  R.Groups = std::max(1U, R.Groups);
  return R;
}

std::vector<Residency> possibleResidencies(const Gpu &G, const Launch &L,
                                           unsigned VectorRegisters) {
  std::vector<Residency> All;
  const unsigned MostGroups = L.MayAddLds ? G.MaxWaves * SimdsPerGroup : 0;
  for (Launch Sized : withEachGroupSize(G, L)) {
    All.push_back(residencyOf(G, Sized, VectorRegisters));
    for (unsigned Groups = 1; Groups <= MostGroups; ++Groups) {
      Sized.LdsBytes = std::max<unsigned>(
          L.LdsBytes, alignDown(G.LdsBytes / Groups, G.LdsGranule));
      All.push_back(residencyOf(G, Sized, VectorRegisters));
    }
  }
  return All;
}

std::vector<std::pair<Residency, Residency>>
otherResidencies(ArrayRef<Residency> Ours, ArrayRef<Residency> Theirs) {
  std::set<std::tuple<unsigned, Residency, Residency>> Distinct;
  for (const auto &[Mine, Other] : zip_equal(Ours, Theirs))
    if (Mine != Ours.front() || Other != Theirs.front())
      Distinct.emplace(Other.waves(), Mine, Other);
  std::vector<std::pair<Residency, Residency>> Pairs;
  Pairs.reserve(Distinct.size());
  for (const auto &[Waves, Mine, Other] : Distinct)
    Pairs.emplace_back(Mine, Other);
  return Pairs;
}

unsigned registersForSameWaves(const Gpu &G, const Launch &L,
                               unsigned VectorRegisters) {
  unsigned Limit = G.MaxVgprs + G.MaxAgprs;
  for (const Gpu *Member : membersOf(G))
    for (const Launch &Sized :
         L.GroupSize == 0 ? withEachGroupSize(G, L) : std::vector{L})
      Limit = std::min(
          Limit,
          vectorRegisterLimit(
              *Member, residencyOf(*Member, Sized, VectorRegisters).waves()));
  // A workgroup may be too large for these registers, and then cannot run.
  return std::max(Limit, VectorRegisters);
}

unsigned vectorRegisterLimit(const Gpu &G, unsigned Waves) {
  COEXEC_ASSERT(Waves != 0, "a SIMD runs at least one wave");
  return std::min<unsigned>(
      alignDown(G.VectorRegisters / Waves, G.RegisterGranule),
      G.MaxVgprs + G.MaxAgprs);
}

} // namespace coexec
