//===- Compile.h - Our code or another compiler's ---------------*- C++ -*-===//
//
// The guard compares with our own LLVM's stock code, and the user's compiler
// may do better than that. So every route that has such a rival asks this which
// code ships. The launcher, the tuner and the Triton package only find its
// inputs and place its output.
//
// Each kernel is chosen alone, and spliced into the rival. Only a rival that is
// already linked is replaced as a whole.
//
// The settings are LLVM's flags, which are global. So those routes run it in
// coexec-llc's process.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_COMPILE_COMPILE_H
#define COEXEC_COMPILE_COMPILE_H

#include "coexec/Compile/Input.h"
#include "coexec/Compile/Report.h"

namespace coexec {

struct Rivalry {
  llvm::StringRef Rival; ///< The code object that the IR's producer has made.
  /// Makes such a code object of what our back end writes, as by linking or
  /// assembling it. It is that which is judged. Null if both are relocatable.
  llvm::function_ref<llvm::Expected<std::string>(llvm::StringRef)> Finish;
  bool OptIn = false; ///< Only marks and tuned entries ask for our code.
  /// Ours need only be safe, but is taken for all that ask for it or for none.
  bool Force = false;
  /// If there are any, no other kernel competes.
  llvm::ArrayRef<std::string> Kernels = {};
};

/// Generates our code where it may be faster or less wrong, within the rival's
/// scratch and waves, and sets \p Winner to the code object that should ship.
/// It fails only if ours cannot be made.
llvm::Expected<CompileReport> compile(const IrRequest &Request,
                                      llvm::LLVMContext &Context,
                                      const Rivalry &Against,
                                      std::string &Winner);

} // namespace coexec

#endif // COEXEC_COMPILE_COMPILE_H
