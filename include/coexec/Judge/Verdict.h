//===- Verdict.h - Which of two builds of a function ships ------*- C++ -*-===//
//
// The plugin, the launcher, Triton, the tuner and the analyser all ask this.
// Right comes before fast:
//
// 1. Ours loses if it has a violation that theirs lacks.
// 2. Ours wins if it mends one of theirs, whatever that costs.
// 3. Ours loses if it needs more scratch or fits fewer waves.
// 4. Ours wins if the whole kernel is clearly faster under the likeliest
//    launch, and neither it nor any loop is clearly slower under any other.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_JUDGE_VERDICT_H
#define COEXEC_JUDGE_VERDICT_H

#include "coexec/Judge/Contestant.h"

namespace coexec {

/// Cycles are modelled, under typical memory and the likeliest launch.
struct Figures {
  double KernelCycles = 0; ///< Of the SIMD, for one wave from entry to exit.
  double KernelMatrixCycles = 0;
  /// For one iteration of each outermost loop that has matrix work.
  double LoopCycles = 0;
  double LoopMatrixCycles = 0;
  unsigned VectorRegisters = 0;
  uint64_t ScratchBytes = 0;
  Residency Waves = {};
};

Figures figuresOf(const Contestant &Function);

struct Verdict {
  std::string Objection = {}; ///< Why ours may not ship; empty if it may.
  std::string Mended = {};    ///< A violation that only theirs has.
  /// How ours is worse, though it wins by mending or by a measurement.
  std::string Cost = {};
  std::string Violation = {}; ///< One that the winner has.
  /// Of the whole kernel, as the geometric mean over the memory conditions. It
  /// is empty if the two cannot be timed for the same work.
  std::optional<double> Gain = {};
  /// With a gain, our cycles are for as much matrix work as theirs.
  Figures Ours = {};
  Figures Theirs = {};
  /// Our occupancy in a launch other than the likeliest, if ours loses there.
  std::optional<Residency> LosingWaves = {};
  /// Ours is worse in no way, and only not clearly faster.
  bool IsTie = false;
  /// The objection is that ours may be wrong, so no speed can outweigh it.
  bool IsUnsafe = false;

  bool takesOurs() const { return Objection.empty(); }
};

constexpr llvm::StringRef TieObjection =
    "ours is not clearly faster under the model";

/// What decides between two builds that are equally right.
enum class Criterion : uint8_t {
  Model,
  /// A measurement or the user has chosen ours, so rules 3 and 4 give a cost.
  SafetyOnly
};

Verdict compare(const Contestant &Ours, const Contestant &Theirs,
                Criterion By = Criterion::Model);

/// By rules 3 and 4 alone, for the plugin, which verifies with more knowledge
/// than final code holds.
Verdict compareSpeed(const Contestant &Ours, const Contestant &Theirs);

/// The words that every route prints, such as "a modelled gain of 1.31 for the
/// whole kernel".
std::string describeGain(double Gain);

} // namespace coexec

#endif // COEXEC_JUDGE_VERDICT_H
