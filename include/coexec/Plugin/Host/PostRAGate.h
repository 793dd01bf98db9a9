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

class PostRAGate final : public llvm::OptPassGate {
public:
  PostRAGate() = default;
  PostRAGate(const PostRAGate &) = delete;
  PostRAGate &operator=(const PostRAGate &) = delete;
  ~PostRAGate() override { restore(); }

  void close(llvm::LLVMContext &In);
  /// Call after stock's scheduler. It is a fatal error if that never asked.
  void open();

  bool isEnabled() const override { return true; }
  bool shouldRunPass(llvm::StringRef Pass, llvm::StringRef Unit) const override;

private:
  void restore();

  llvm::LLVMContext *Context = nullptr;
  llvm::OptPassGate *UsersGate = nullptr;
  mutable bool WasAsked = false;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_POSTRAGATE_H
