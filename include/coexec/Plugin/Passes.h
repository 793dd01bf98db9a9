//===- Passes.h - Our places in LLVM's pipeline -----------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_PASSES_H
#define COEXEC_PLUGIN_PASSES_H

#include "coexec/Plugin/FunctionScheduler.h"
#include "llvm/CodeGen/TargetPassConfig.h"

namespace coexec {

/// What the passes of one pipeline share. Pipelines share nothing, so several
/// threads can compile at once.
class Session {
public:
  virtual ~Session() = default;

  /// Null if \p MF is to come out exactly as stock.
  virtual FunctionScheduler *schedulerFor(llvm::MachineFunction &MF,
                                          bool CanRunTrials) = 0;
  /// Our last pass is done with \p MF.
  virtual void finish(const llvm::MachineFunction &) {}
};

/// The session of a compile that the user asked for.
std::shared_ptr<Session> createSession();

void insertPasses(llvm::TargetPassConfig &Config,
                  const std::shared_ptr<Session> &Shared);

} // namespace coexec

#endif // COEXEC_PLUGIN_PASSES_H
