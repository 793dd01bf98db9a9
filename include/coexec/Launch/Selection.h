//===- Selection.h - The kernels that the user has singled out --*- C++ -*-===//
//
// The back end applies marks and tuned files by itself. The launcher needs to
// know of them too: they tell whether an output is worth a second compile, and
// whether the tuner has already compared it with the compiler's.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LAUNCH_SELECTION_H
#define COEXEC_LAUNCH_SELECTION_H

#include "coexec/Support/System/Process.h"
#include "coexec/Support/TunedFile.h"

namespace llvm {
class Module;
} // namespace llvm

namespace coexec::launch {

/// What a tuned file says of a module's kernels.
enum class Winners {
  None,      ///< No entry applies.
  SomeStock, ///< Those that apply keep stock's code.
  AllStock,  ///< Likewise, and each kernel has one.
  Some,      ///< An entry asks for other code, which has yet to be judged.
  All ///< For each kernel's very code and launch, a candidate beat stock.
};

/// The last value that \p Settings give to \p Wanted; empty if they give none.
llvm::StringRef valueOfSetting(const CommandLine &Settings,
                               llvm::StringRef Wanted);

/// The one that \p Settings name, or an empty one.
llvm::Expected<TunedFile> readTunedFile(const CommandLine &Settings);

/// Fails if \p Settings name a tuned file that cannot be read.
llvm::Error checkTunedFile(const CommandLine &Settings);

/// Whether \p File has an entry with the name of one of \p Object's kernels.
/// Only their IR can tell whether it applies.
llvm::Expected<bool> listsKernelOf(const TunedFile &File,
                                   llvm::StringRef Object, llvm::StringRef Gpu);

/// Adds to \p Warnings what the back end will say of entries that it ignores.
Winners winnersIn(llvm::Module &M, const TargetId &Target,
                  const TunedFile &File, const CommandLine &Settings,
                  std::vector<std::string> &Warnings);

/// Whether a function asks for CoExec's strategy, as with COEXEC_ON.
bool hasMarks(const llvm::Module &M);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_SELECTION_H
