//===- Calls.h - Which function a call goes to ------------------*- C++ -*-===//
//
// A call takes its target from registers, which the caller has filled with the
// program counter plus a literal, often long before:
//
//   s_getpc_b64 s[4:5]
//   s_add_u32 s4, s4, callee@rel32@lo+4
//   ...
//   s_swappc_b64 s[30:31], s[4:5]
//
// Only timing depends on the answer.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_CALLS_H
#define COEXEC_CODE_CALLS_H

#include "coexec/Code/Kernel.h"

namespace coexec {

/// Given the offsets in a function of the program counter that was read and of
/// the literal that is added to it, this gives the function at that address;
/// null if there is none.
using FunctionFinder = llvm::function_ref<std::shared_ptr<const Kernel>(
    uint64_t ProgramCounter, uint64_t Literal)>;

/// Fills in the callees of \p K.
void findCallees(Kernel &K, FunctionFinder Find);

/// A function with the code of each callee after its call.
struct InlinedKernel {
  Kernel Code;
  std::vector<unsigned> NewIndex; ///< Of each of the function's own.
};

/// Inlines each call whose callee is known, and those callees' own. The result
/// is for timing, and not for the verifier.
InlinedKernel inlineCalls(const Kernel &K);

} // namespace coexec

#endif // COEXEC_CODE_CALLS_H
