//===- Proof.h - What one compile has to prove ------------------*- C++ -*-===//
//
// A compile notes the function at both ends of each stretch of the pipeline in
// which we have a hand. Comparing them takes longer than noting them, so that
// waits until the plan is about to win.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_PROOF_H
#define COEXEC_PLUGIN_DRIVER_PROOF_H

#include "coexec/Validate/Program.h"

namespace coexec {

using Recording = std::shared_ptr<const validate::Program>;

/// \p MF as the start of a stretch. \p HoldsOneTrip says of a block whether all
/// its accesses are of one trip of each loop.
Recording recordSource(const llvm::MachineFunction &MF,
                       llvm::function_ref<bool(const llvm::MachineBasicBlock &)>
                           HoldsOneTrip = {});

class Proof {
public:
  void begin(Recording Source) { Open = std::move(Source); }
  /// Does nothing unless a stretch has begun.
  void end(const llvm::MachineFunction &MF);

  /// Why some stretch is not proven to keep the function's meaning; empty if
  /// all are.
  std::string check(llvm::AAResults &Aliases) const;

  bool isEmpty() const { return Stretches.empty(); }

private:
  Recording Open;
  llvm::SmallVector<std::pair<Recording, Recording>, 3> Stretches;
};

/// What whoever runs the pipeline can learn of a function afterwards.
enum class ProofNote : uint8_t {
  Holds,       ///< Its code is ours, and proven.
  DroppedPlan, ///< A faster plan was not proven.
};

void addNote(llvm::Function &F, ProofNote Note);
bool hasNote(const llvm::Function &F, ProofNote Note);
/// A clause for a verdict.
llvm::StringRef describe(ProofNote Note);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_PROOF_H
