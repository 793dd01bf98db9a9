//===- Contestant.h - A function, as the judge sees it ----------*- C++ -*-===//

#ifndef COEXEC_JUDGE_CONTESTANT_H
#define COEXEC_JUDGE_CONTESTANT_H

#include "coexec/Judge/KernelTiming.h"
#include "coexec/Judge/Resources.h"
#include "coexec/Judge/StatedLaunch.h"
#include "coexec/Judge/Violations.h"

namespace coexec {

/// Final code under a launch. It is verified and timed when first asked, and
/// threads may share it.
class Contestant {
public:
  Contestant(Kernel Function, const StatedLaunch &Stated, BranchOdds Odds = {});

  const Kernel &code() const { return Function; }
  const Launch &launch() const { return Used.Launched; }
  const TripRange &trips() const { return Trips; }
  const Resources &resources() const { return Used; }
  bool hasMatrixWork() const;

  llvm::ArrayRef<VerifierViolation> violations() const;
  /// The text of the first; empty if there is none, or the verifier cannot read
  /// all the code.
  std::string findViolation() const;

  /// With its callees, for the likeliest trip counts.
  const KernelTiming &timing() const { return timing(Trips.Likeliest); }
  /// For \p MatrixTrips in each matrix loop whose code states none.
  const KernelTiming &timing(unsigned MatrixTrips) const;

private:
  Kernel Function;
  TripRange Trips;
  Resources Used;

  mutable std::mutex Lock;
  mutable std::optional<std::vector<VerifierViolation>> Violations;
  /// With the code of its callees, whose indices the odds then follow.
  mutable std::optional<Kernel> Inlined;
  mutable BranchOdds Odds;
  mutable std::map<unsigned, KernelTiming> Timings; ///< By trips.
};

} // namespace coexec

#endif // COEXEC_JUDGE_CONTESTANT_H
