//===- PostRAGate.h - Skips stock's post-RA scheduler -----------*- C++ -*-===//
//
// That scheduler would undo an order chosen before allocation, and LLVM has no
// switch for one function. But each pass asks the context's OptPassGate, the
// hook behind -opt-bisect-limit, whether it should run. We put in a gate of our
// own just before that pass, and take it out just after.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_HOST_POSTRAGATE_H
#define COEXEC_PLUGIN_HOST_POSTRAGATE_H

#include "coexec/LlvmVersions.h"
#include "llvm/IR/LLVMContext.h"

namespace coexec {

/// While it lives, stock's post-RA scheduler does not run.
class PostRAGate final : public compat::PassFilter<> {
public:
  explicit PostRAGate(llvm::LLVMContext &Context)
      : PassFilter(Context.getOptPassGate()), Context(Context) {
    Context.setOptPassGate(*this);
  }
  PostRAGate(const PostRAGate &) = delete;
  PostRAGate &operator=(const PostRAGate &) = delete;
  ~PostRAGate() override { Context.setOptPassGate(Next); }

  bool wasAsked() const { return WasAsked; }

private:
  bool refuses(llvm::StringRef Name) const override {
    const bool IsScheduler = Name == "postmisched";
    WasAsked |= IsScheduler;
    return IsScheduler;
  }

  llvm::LLVMContext &Context;
  mutable bool WasAsked = false;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_POSTRAGATE_H
