//===- Rivals.h - Another compiler's code, for the guard --------*- C++ -*-===//
//
// A plan may beat our own LLVM's code in every launch, and still lose to the
// user's compiler in one. If the guard knows that, it can go on to other plans.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_DRIVER_RIVALS_H
#define COEXEC_PLUGIN_DRIVER_RIVALS_H

#include "coexec/Judge/Contestant.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SaveAndRestore.h"

namespace coexec {

/// While it lives, the code generators on its thread know \p Kernels.
class Rivals {
public:
  explicit Rivals(llvm::ArrayRef<const Contestant *> Kernels);

  /// Null if the function has no rival.
  static const Contestant *of(llvm::StringRef Function);

private:
  llvm::StringMap<const Contestant *> ByName;
  llvm::SaveAndRestore<const Rivals *> Scope;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_DRIVER_RIVALS_H
