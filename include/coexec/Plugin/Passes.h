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

  /// Null if \p MF is to come out exactly as stock. \p When is the stage that
  /// is about to run, if one is.
  virtual FunctionScheduler *schedulerFor(llvm::MachineFunction &MF,
                                          std::optional<Stage> When) = 0;
  /// LLVM's last machine pass is done with \p MF.
  virtual void finish(llvm::MachineFunction &MF, const Analyses &Facts) = 0;
};

/// The session of a compile that the user asked for.
std::shared_ptr<Session> createSession();

void insertPasses(llvm::TargetPassConfig &Config,
                  const std::shared_ptr<Session> &Shared);

} // namespace coexec

#endif // COEXEC_PLUGIN_PASSES_H
