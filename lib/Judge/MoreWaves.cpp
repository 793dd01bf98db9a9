//===- MoreWaves.cpp - What a higher occupancy would gain -----------------===//

#include "coexec/Judge/MoreWaves.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr double LeastGain = 1.1;
/// Padding and small buffers can save this part of a kernel's LDS.
constexpr unsigned SavedLdsDivisor = 8;

/// Completes the advice; empty if \p Waves would gain too little.
std::string describeGainAt(const Residency &Waves, const Contestant &Build) {
  const Residency &Now = Build.resources().Waves;
  if (Waves.waves() <= Now.waves())
    return "";
  const KernelTiming &Timing = Build.timing();
  const TripCounts Trips = Timing.trips(Build.trips().Likeliest);
  const double Gain = Timing.range(Trips, Now).geometricMean() /
                      Timing.range(Trips, Waves).geometricMean();
  return Gain >= LeastGain
             ? formatv("{0} waves would share a SIMD instead of {1}, for a "
                       "modelled gain of {2:F2}",
                       Waves.waves(), Now.waves(), Gain)
                   .str()
             : "";
}

} // namespace

std::string adviseOnWaves(const Contestant &Build) {
  const Kernel &K = Build.code();
  if (K.IsFragment || !Build.hasMatrixWork() || Build.launch().MayAddLds)
    return "";
  // LLVM keeps to a maximum of waves, or to those that the static LDS allows,
  // by reserving registers that the code never names. A callee's registers look
  // the same.
  unsigned Registers = Build.resources().VectorRegisters;
  if (none_of(K.Code,
              [](const Instruction &I) { return I.is(OpcodeTrait::Call); })) {
    const unsigned Named = RegisterCounts(K.Code).vector();
    if (residencyOf(K.Model, Build.launch(), Named) == Build.resources().Waves)
      Registers = Named;
    Launch Lifted = Build.launch();
    Lifted.MaxWaves =
        K.Limits.MaxWaves == Lifted.MaxWaves ? 0 : Lifted.MaxWaves;
    const Residency Waves = residencyOf(K.Model, Lifted, Named);
    if (const std::string Gain = describeGainAt(Waves, Build); !Gain.empty())
      return "without its maximum of waves, which coexec-lift-waves lifts, " +
             Gain;
  }
  Launch Smaller = Build.launch();
  const unsigned Least = Smaller.LdsBytes - Smaller.LdsBytes / SavedLdsDivisor;
  const unsigned Granule = K.Model.LdsGranule;
  while (Smaller.LdsBytes > Least + Granule) {
    Smaller.LdsBytes = alignDown(Smaller.LdsBytes - 1, Granule);
    const Residency Waves = residencyOf(K.Model, Smaller, Registers);
    if (Waves == Build.resources().Waves)
      continue;
    const std::string Gain = describeGainAt(Waves, Build);
    return Gain.empty()
               ? ""
               : formatv("with {0} bytes less of LDS, {1}",
                         Build.launch().LdsBytes - Smaller.LdsBytes, Gain)
                     .str();
  }
  return "";
}

} // namespace coexec
