//===- Reporter.h - Tells the user what happened ----------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_DRIVER_REPORTER_H
#define COEXEC_PLUGIN_DRIVER_REPORTER_H

#include "coexec/Plugin/Driver/Guard.h"

namespace coexec {

/// Hears what the applier does. This one says nothing, which suits a trial
/// compile: the real compile will meet the same events.
class Reporter {
public:
  virtual ~Reporter() = default;

  virtual void onFunctionChanged(llvm::MachineFunction &, const Transform &,
                                 const Change &) {}
  /// The reason is empty if the region's plan was carried out.
  virtual void onRegionDone(const Site &, size_t /*Index*/, const RegionPlan &,
                            llvm::StringRef /*WhyLeftAlone*/) {}
  virtual void onCheckFailed(const llvm::Function &, const llvm::Twine &) {}
};

/// Emits remarks and warnings, prints traces and saves regions.
class UserReporter final : public Reporter {
public:
  explicit UserReporter(const Settings &Asked) : Asked(Asked) {}

  void onFunctionChanged(llvm::MachineFunction &MF, const Transform &By,
                         const Change &Edit) override;
  void onRegionDone(const Site &At, size_t Index, const RegionPlan &Chosen,
                    llvm::StringRef WhyLeftAlone) override;
  void onCheckFailed(const llvm::Function &F,
                     const llvm::Twine &Message) override;

private:
  const Settings &Asked;
};

void reportVerdict(llvm::MachineFunction &MF, const Choice &Reached);
void reportLeftAlone(llvm::MachineFunction &MF, llvm::StringRef Reason);

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_REPORTER_H
