//===- Passes.h - Our places in LLVM's pipeline -----------------*- C++ -*-===//
//
// Each of our passes follows one of LLVM's, which we call its hook. The passes
// only gather analyses and call the Session. docs/architecture.md has more.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_PASSES_H
#define COEXEC_PLUGIN_HOST_PASSES_H

#include "coexec/Plugin/Host/Stage.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include <memory>

namespace coexec {

class Applier;

/// What the passes of one pipeline share. Pipelines share nothing, so several
/// threads can compile at once.
class Session {
public:
  virtual ~Session() = default;

  /// Null if \p MF is to come out exactly as stock.
  virtual Applier *applierFor(llvm::MachineFunction &MF) = 0;
  /// The function is about to enter the stage \p When. Before allocation, it
  /// has yet to go through stock's scheduler.
  virtual void decide(Stage /*When*/, const Snapshot &, llvm::AAResults &) {}
  /// LLVM's last machine pass is done with \p MF.
  virtual void finish(llvm::MachineFunction &MF, const Analyses &Facts) = 0;
};

/// LLVM silently drops a pass whose hook is not in the pipeline. So this
/// returns a module pass, for the caller to add, that then fails the compile.
std::unique_ptr<llvm::Pass>
insertPasses(llvm::TargetPassConfig &Config,
             const std::shared_ptr<Session> &Shared);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_PASSES_H
