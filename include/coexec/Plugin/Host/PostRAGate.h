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

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"

namespace coexec {

/// While it lives, stock's post-RA scheduler does not run.
class PostRAGate final : public llvm::OptPassGate {
public:
  explicit PostRAGate(llvm::LLVMContext &Context)
      : Context(Context), UsersGate(Context.getOptPassGate()) {
    Context.setOptPassGate(*this);
  }
  PostRAGate(const PostRAGate &) = delete;
  PostRAGate &operator=(const PostRAGate &) = delete;
  ~PostRAGate() override { Context.setOptPassGate(UsersGate); }

  bool wasAsked() const { return WasAsked; }

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef Name,
                     llvm::StringRef Unit) const override {
    if (Name != "postmisched")
      return !UsersGate.isEnabled() || UsersGate.shouldRunPass(Name, Unit);
    WasAsked = true;
    return false;
  }

private:
  llvm::LLVMContext &Context;
  llvm::OptPassGate &UsersGate;
  mutable bool WasAsked = false;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_POSTRAGATE_H
