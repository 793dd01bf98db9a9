//===- Rivals.cpp - Another compiler's code, for the guard ----------------===//

#include "coexec/Plugin/Driver/Rivals.h"

using namespace llvm;

namespace coexec {

// LLVM makes our passes, so nothing can be handed to them.
static thread_local const Rivals *Current = nullptr;

Rivals::Rivals(ArrayRef<const Contestant *> Kernels) : Scope(Current, this) {
  for (const Contestant *Kernel : Kernels)
    ByName[Kernel->code().Name] = Kernel;
}

const Contestant *Rivals::of(StringRef Function) {
  return Current ? Current->ByName.lookup(Function) : nullptr;
}

} // namespace coexec
