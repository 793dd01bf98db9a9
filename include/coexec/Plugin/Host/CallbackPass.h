//===- CallbackPass.h - A function as a pass of LLVM's ----------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_CALLBACKPASS_H
#define COEXEC_PLUGIN_HOST_CALLBACKPASS_H

#include "llvm/CodeGen/MachineFunctionPass.h"

namespace coexec {

/// What a pass declares that leaves all analyses valid.
template <typename... Required> void needs(llvm::AnalysisUsage &Usage) {
  (Usage.addRequired<Required>(), ...);
  Usage.setPreservesAll();
}

/// The callback gets its analyses from the pass, and returns whether it may
/// have changed the function.
class CallbackPass final : public llvm::MachineFunctionPass {
public:
  using Declaration = void (*)(llvm::AnalysisUsage &);
  using Callback = std::function<bool(llvm::MachineFunction &, llvm::Pass &)>;

  CallbackPass(llvm::StringRef Name, Declaration Declare, Callback Run)
      : MachineFunctionPass(ID), Name(Name), Declare(Declare),
        Run(std::move(Run)) {}

  llvm::StringRef getPassName() const override { return Name; }
  void getAnalysisUsage(llvm::AnalysisUsage &Usage) const override {
    Declare(Usage);
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  void preparePassManager(llvm::PMStack &) override { WhenPlaced(); }
  bool runOnMachineFunction(llvm::MachineFunction &MF) override {
    return Run(MF, *this);
  }

  /// LLVM calls this as it adds the pass to a pipeline.
  std::function<void()> WhenPlaced = [] {};

private:
  static inline char ID = 0;
  llvm::StringRef Name;
  Declaration Declare;
  Callback Run;
};

/// The callback must leave all analyses valid.
class ModuleCallbackPass final : public llvm::ModulePass {
public:
  ModuleCallbackPass(llvm::StringRef Name,
                     std::function<void(llvm::Module &)> Run)
      : ModulePass(ID), Name(Name), Run(std::move(Run)) {}

  llvm::StringRef getPassName() const override { return Name; }
  void getAnalysisUsage(llvm::AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
  }
  bool runOnModule(llvm::Module &M) override {
    Run(M);
    return true;
  }

private:
  static inline char ID = 0;
  llvm::StringRef Name;
  std::function<void(llvm::Module &)> Run;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_CALLBACKPASS_H
