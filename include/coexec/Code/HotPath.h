//===- HotPath.h - What a wave runs in a loop, and how often ----*- C++ -*-===//
//
// The simulator runs a straight list of steps. So a loop with branches is
// walked for as many iterations as it takes for each branch to go each way in
// proportion, with its inner loops unrolled. The plugin and the analyser both
// time this walk.
//
// A branch never leaves the loop that is walked. Otherwise the first of these
// rules that applies decides it:
//
//   1. Odds that the caller gives.
//   2. A condition that follows from constants.
//   3. The exit of an inner loop is taken after the trips in Assumptions.
//   4. A branch that skips code when no lane is active does not skip.
//   5. A branch goes the way that has more matrix instructions.
//   6. It goes each way in turn.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_HOTPATH_H
#define COEXEC_CODE_HOTPATH_H

#include "coexec/Code/ControlFlow.h"
#include "coexec/Model/Simulation/Steps.h"
#include <map>

namespace coexec {

/// Trip counts are mostly unknown. This is a GEMM's with K = 2048 in tiles
/// of 64.
constexpr unsigned NominalTrips = 32;
/// A walk cuts a longer inner loop short.
constexpr unsigned MaxTrips = 256;

struct Assumptions {
  /// How likely a branch is to jump, by the index of the instruction.
  std::map<unsigned, double> Odds;
  /// Of an inner loop with matrix work. One without is taken to copy a tile, in
  /// OtherTrips, and a brief one runs once.
  unsigned MatrixTrips = NominalTrips;
  unsigned OtherTrips = 4;
};

struct HotPath {
  const ControlFlow::Loop *Of = nullptr;
  /// The instruction of each step, in the order of issue.
  std::vector<unsigned> Instructions;
  StepList Steps;
  unsigned Iterations = 1; ///< That the steps cover; a power of two.
  bool InExpertMode = false;
};

/// A path for each loop that is not brief, in the order of \p Flow. Nests of
/// more than four levels have none. \p Code has the model's view of each
/// instruction.
std::vector<HotPath> findHotPaths(const Gpu &G, const ControlFlow &Flow,
                                  llvm::ArrayRef<Instruction> Code,
                                  const Assumptions &Assumed);

} // namespace coexec

#endif // COEXEC_CODE_HOTPATH_H
