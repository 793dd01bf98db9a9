//===- HotPath.h - What a wave runs in a loop, and how often ----*- C++ -*-===//
//
// The simulator runs a straight list of steps. So a loop with branches is
// walked for as many iterations as it takes for each branch to go each way in
// proportion, with its inner loops unrolled.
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
#include "llvm/ADT/DenseMap.h"
#include <map>

namespace coexec {

/// Trip counts are mostly unknown. This is a GEMM's with K = 2048 in tiles
/// of 64.
constexpr unsigned NominalTrips = 32;
/// A walk cuts a longer inner loop short.
constexpr unsigned MaxTrips = 256;

/// A loop without matrix work is taken to copy a tile in so many trips, and the
/// outer loop of a nest to work on so many tiles. A brief loop runs once.
constexpr unsigned OtherTrips = 4;

/// How likely a branch is to jump, by the index of the instruction.
using BranchOdds = std::map<unsigned, double>;

struct Assumptions {
  BranchOdds Odds;
  unsigned MatrixTrips = NominalTrips; ///< Of an inner loop with matrix work.
  /// The mean for each entry to the loop.
  llvm::DenseMap<const ControlFlow::Loop *, double> KnownTrips{};
};

struct HotPath {
  const ControlFlow::Loop *Of = nullptr; ///< Null if it is no loop's.
  /// The instruction of each step, in the order of issue.
  std::vector<unsigned> Instructions = {};
  StepList Steps = {};
  unsigned Iterations = 1; ///< That the steps cover; a power of two.
  double MatrixCycles = 0; ///< In one iteration.
  bool InExpertMode = false;
  bool IsStaggered = false;
  /// It holds an inner matrix loop whose code does not state its trips.
  bool AssumesMatrixTrips = false;
};

/// Whether \p Branch jumps while some lane is active; empty if it does not test
/// EXEC.
std::optional<bool>
jumpsWithActiveLanes(const verify::FinalInstruction &Branch);

/// Whether a loop is over after \p Trips, if its exit is taken with these \p
/// Odds.
inline bool hasRunItsTrips(unsigned Trips, double Odds) {
  return (Trips + 0.5) * Odds >= 1;
}

/// The path that runs \p Instructions once.
HotPath pathAlong(const Gpu &G, const ControlFlow &Flow,
                  llvm::ArrayRef<Instruction> Code,
                  std::vector<unsigned> Instructions);

/// A path for each loop that is not brief, in the order of \p Flow. Nests of
/// more than four levels have none. \p Code has the model's view of each
/// instruction.
std::vector<HotPath> findHotPaths(const Gpu &G, const ControlFlow &Flow,
                                  llvm::ArrayRef<Instruction> Code,
                                  const Assumptions &Assumed);

} // namespace coexec

#endif // COEXEC_CODE_HOTPATH_H
