//===- Guard.h - Never worse than stock -------------------------*- C++ -*-===//
//
// The guard goes down a list of plans, has each tried, and keeps the best. It
// compiles nothing itself, and knows nothing of cycles or loops. All that
// steers it is the record of its attempts:
//
//   stock's code                               kept
//   both stages                                rejected: it spills
//   the same with 10 registers in reserve      kept
//   after allocation only                      not tried, as a search has won
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_GUARD_H
#define COEXEC_PLUGIN_DRIVER_GUARD_H

#include "coexec/Plugin/Driver/Plan.h"

namespace coexec {

struct JudgedTrial;

/// What a trial compile shows of a plan. Each text is empty if all is well.
struct Assessment {
  std::string Fault;  ///< What the verifier objects to.
  std::string Excess; ///< How it needs more scratch or registers than it may.
  std::string Objection; ///< How it fails to be faster than stock's code.
  /// Its occupancy, if the objection holds only for a less likely launch.
  std::optional<Residency> LosingWaves;
  double Score = 0; ///< Ranks the plans. Lower is better.

  int AllowedRegisters = 0; ///< The most vector registers that cost no wave.
  int SpilledRegisters = 0; ///< As far as its scratch shows.
  bool SpillsInMatrixLoop = false;

  /// Why it is not proven to do what the function did; empty if it is.
  std::function<std::string()> Prove;
  /// How many times faster it is than another, where it gains least.
  std::function<double(const Assessment &)> LeastGainOver;
  std::shared_ptr<const JudgedTrial> Judged; ///< For the remarks.

  /// If not, any plan that is acceptable beats it, however slow.
  bool isAcceptable() const { return Fault.empty() && Excess.empty(); }
  bool lacksRegisters() const { return !Excess.empty() || SpillsInMatrixLoop; }
};

/// Compiles a plan, which records the changes found. Empty if that fails.
using TrialFunction = llvm::function_ref<std::optional<Assessment>(Plan &)>;

struct Attempt {
  Plan Tried;
  std::optional<Assessment> Result = {}; ///< Empty without a trial.
  std::string Rejection = {}; ///< Empty if it was the best plan so far.
  /// Set if it would have won, but for a loss at this occupancy.
  std::optional<Residency> LosingWaves = {};
  /// The least gain over the best plan that keeps more of the author's hints.
  std::optional<double> GainOverHints = {};
  bool IsUnproven = false; ///< It would have won otherwise.
};

struct Choice {
  std::vector<Attempt> Attempts{1}; ///< The first is stock's code.
  /// What a plan would gain that ignores sched_barrier, and so was not chosen.
  std::optional<double> GainWithoutBarriers;
  /// The same if the pointer arguments were __restrict.
  std::optional<double> GainWithRestrict;
  std::string Restriction; ///< Why some plans were not open to us.

  const Attempt &stock() const { return Attempts.front(); }
  const Attempt &best() const;
  /// Whether a plan that beats the best was dropped for want of a proof.
  bool lacksProof() const;
};

struct ListedPlan {
  Plan Proposed;
  /// Whether to try it after the attempts so far. It may adapt the plan to
  /// them. A null condition always holds.
  bool (*Condition)(Plan &, const Choice &, const Heuristics &) = nullptr;
};

/// Adds to \p SoFar, which must have stock's result. A plan that overrules more
/// hints than the user has \p Asked is kept only for a large gain.
void tryPlans(llvm::ArrayRef<ListedPlan> List, TrialFunction Try,
              const Settings &Asked, Choice &SoFar);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_GUARD_H
