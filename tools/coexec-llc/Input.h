//===- Input.h - A module, and the GPU that it is for -----------*- C++ -*-===//
//
// The IR may come from another release of LLVM than ours. llc would make a call
// of an intrinsic that it does not know, and carry on without a GPU or feature
// that it does not know. Either gives wrong code, so we refuse them.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LLC_INPUT_H
#define COEXEC_LLC_INPUT_H

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace coexec {

/// Reads and verifies IR or bitcode. A \p TripleFlag overrides the module's.
llvm::Expected<std::unique_ptr<llvm::Module>>
readModule(llvm::StringRef Path, llvm::StringRef TripleFlag,
           llvm::LLVMContext &Context);

/// Follows LLVM's code generation flags, and applies them to \p M's functions.
llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
makeTargetMachine(llvm::Module &M, llvm::CodeGenOptLevel Level);

/// Prints the GPUs and target features that our LLVM knows.
void listHardware();

/// Prints a line for each GPU that has a model, with its features in our LLVM.
void listFeatures(llvm::raw_ostream &OS);

} // namespace coexec

#endif // COEXEC_LLC_INPUT_H
