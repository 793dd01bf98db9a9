//===- Requests.h - Turns every request into an attribute -------*- C++ -*-===//
//
// Source annotations and tuned files have to reach LLVM's own schedulers too,
// and nothing but the IR travels from a compile to its link.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_OPTIONS_REQUESTS_H
#define COEXEC_PLUGIN_OPTIONS_REQUESTS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/LegacyPassManager.h"

namespace llvm {
class Function;
class Module;
class PassBuilder;
} // namespace llvm

namespace coexec {

/// A tuned file's entries name the IR as its producer wrote it. So a code
/// generator calls this before it upgrades or prepares \p M.
void recordIrDigests(llvm::Module &M);

/// What a kernel's entry in a tuned file asks for.
enum class Tuning : uint8_t {
  Stock,
  Suggested, ///< Other code, which has yet to be compared with stock's.
  Proven     ///< Code that beat stock's for this very IR and launch.
};
using TunedKernels = llvm::DenseMap<const llvm::Function *, Tuning>;

/// Turns annotations and tuned entries into attributes, and returns the kernels
/// that got an entry. Code generation does so too, if this was not called.
TunedKernels applyRequests(llvm::Module &M, llvm::StringRef DefaultGpu);

/// Gives \p F the setting \p Name, a limit that another compiler's code meets.
/// A flag prevails over that, and so does a mark, with a warning.
void holdToLimit(llvm::Function &F, llvm::StringRef Name, uint64_t Value);

/// For bitcode that another process will generate code from.
void recordRequestsInOptimizer(llvm::PassBuilder &Builder);

void recordRequestsInCodeGen(llvm::legacy::PassManagerBase &Passes,
                             llvm::StringRef DefaultGpu);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_REQUESTS_H
