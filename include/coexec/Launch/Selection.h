//===- Selection.h - The kernels that the user has singled out --*- C++ -*-===//
//
// The back end applies marks and tuned files by itself. The launcher needs to
// know of them too: they tell whether an output is worth a second compile, and
// whether the tuner has already compared it with the compiler's.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LAUNCH_SELECTION_H
#define COEXEC_LAUNCH_SELECTION_H

#include "coexec/Support/Process.h"

namespace llvm {
class Module;
} // namespace llvm

namespace coexec::launch {

/// For how many of an object's kernels a candidate beat stock in the tuner.
enum class Winners {
  None,
  Some,
  All,
  AllStock ///< None, and the tuner has tried every one.
};

/// Fails if \p Settings name a tuned file that cannot be read.
llvm::Error checkTunedFile(const CommandLine &Settings);

/// By the tuned file that \p Settings name, if they name one. \p Warn hears of
/// the winners that cannot apply.
llvm::Expected<Winners>
winnersIn(llvm::StringRef Object, llvm::StringRef Gpu,
          const CommandLine &Settings,
          llvm::function_ref<void(const llvm::Twine &)> Warn);

/// Whether a function asks for CoExec's strategy, as with COEXEC_ON.
bool hasMarks(const llvm::Module &M);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_SELECTION_H
