//===- Input.h - A module, and the GPU that it is for -----------*- C++ -*-===//
//
// The IR may come from another release of LLVM than ours. llc would make a call
// of an intrinsic that it does not know, and carry on without a GPU or feature
// that it does not know. Either gives wrong code, so we refuse them.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_INPUT_H
#define COEXEC_COMPILE_INPUT_H

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Target/TargetMachine.h"

namespace coexec {

/// The rest comes from LLVM's flags for code generation, such as -mcpu.
struct IrRequest {
  llvm::MemoryBufferRef Ir; ///< Text or bitcode.
  llvm::StringRef Triple;   ///< Overrides the module's, unless it is empty.
  llvm::CodeGenOptLevel Level;
  /// The compiler that wrote the IR, if we are to stand in for its back end.
  std::optional<llvm::StringRef> Producer;
  bool AllowUnaudited;
  bool CommentsAssembly = true;
  bool ShowsEncodings = false;
};

/// Reads and verifies the IR, and leaves it as its producer wrote it.
llvm::Expected<std::unique_ptr<llvm::Module>>
readModule(const IrRequest &Request, llvm::LLVMContext &Context);

/// The same for a module that we are to compile, if we may take its producer's.
llvm::Expected<std::unique_ptr<llvm::Module>>
readProducersModule(const IrRequest &Request, llvm::LLVMContext &Context);

/// A module on its way to code generation.
struct CompileInput {
  /// Refuses what our LLVM does not know, and makes the machine.
  llvm::Error prepare(const IrRequest &Request);

  /// As -filetype asks. Call it only once, since it changes the module.
  llvm::Expected<std::string> generateCode() const;

  std::unique_ptr<llvm::Module> Ir;
  std::unique_ptr<llvm::TargetMachine> Machine = nullptr;
};

/// Prints the GPUs and target features that our LLVM knows.
void listHardware();

/// Prints a line for each GPU that has a model, with its features in our LLVM.
void listFeatures(llvm::raw_ostream &OS);

} // namespace coexec

#endif // COEXEC_COMPILE_INPUT_H
