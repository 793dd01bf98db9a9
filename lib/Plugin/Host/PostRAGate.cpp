//===- PostRAGate.cpp - Skips stock's post-RA scheduler -------------------===//

#include "coexec/Plugin/Host/PostRAGate.h"
#include "llvm/Support/ErrorHandling.h"

using namespace llvm;

namespace coexec {

void PostRAGate::close(LLVMContext &In) {
  restore();
  Context = &In;
  UsersGate = &In.getOptPassGate();
  WasAsked = false;
  In.setOptPassGate(*this);
}

void PostRAGate::open() {
  if (Context && !WasAsked)
    reportFatalUsageError("coexec: this LLVM's post-RA scheduler cannot be "
                          "turned off for one function");
  restore();
}

bool PostRAGate::shouldRunPass(StringRef Name, StringRef Unit) const {
  if (Name != "postmisched")
    return !UsersGate->isEnabled() || UsersGate->shouldRunPass(Name, Unit);
  WasAsked = true;
  return false;
}

void PostRAGate::restore() {
  if (Context)
    std::exchange(Context, nullptr)->setOptPassGate(*UsersGate);
}

} // namespace coexec
