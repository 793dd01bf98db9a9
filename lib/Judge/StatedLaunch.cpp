//===- StatedLaunch.cpp - What the user says of a launch ------------------===//

#include "coexec/Judge/StatedLaunch.h"
#include <cmath>

using namespace llvm;

namespace coexec {

std::optional<TripRange> TripRange::parse(StringRef Text) {
  const auto [First, Last] =
      Text.contains('-') ? Text.split('-') : std::pair(Text, Text);
  unsigned Low = 0;
  unsigned High = 0;
  if (First.trim().getAsInteger(10, Low) ||
      Last.trim().getAsInteger(10, High) || Low == 0 || Low > High ||
      High > Most)
    return std::nullopt;
  return TripRange{Low, static_cast<unsigned>(std::lround(
                            std::sqrt(static_cast<double>(Low) * High)))};
}

Launch StatedLaunch::narrow(Launch Allowed) const {
  Allowed.LdsBytes =
      LdsBytes.value_or(Allowed.LdsBytes + DynamicLds.value_or(0));
  Allowed.MayAddLds &= !LdsBytes && !DynamicLds && !Waves;
  if (BlockSize)
    Allowed.boundGroupSize(*BlockSize, *BlockSize);
  else if (Bound)
    Allowed.boundGroupSize(Bound->Least, Bound->Most);
  if (Waves)
    Allowed.LeastGroupSize = 0;
  if (MaxWaves != 0 && (Allowed.MaxWaves == 0 || MaxWaves < Allowed.MaxWaves))
    Allowed.MaxWaves = MaxWaves;
  return Allowed;
}

} // namespace coexec
