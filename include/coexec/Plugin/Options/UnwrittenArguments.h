//===- UnwrittenArguments.h - Carries __restrict to machine code -*- C++ -*-==//
//
// LLVM 23 replaces a kernel's pointer arguments with loads, after which nothing
// says that one was noalias and readonly. So before that, each load from such
// an argument gets an alias scope of ours. No access excludes that scope, and
// so it changes no answer of LLVM's.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_OPTIONS_UNWRITTENARGUMENTS_H
#define COEXEC_PLUGIN_OPTIONS_UNWRITTENARGUMENTS_H

#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/IR/Function.h"

namespace coexec {

void recordUnwrittenArguments(llvm::Function &F);

/// Whether \p Read is of a __restrict argument that the kernel never writes.
bool readsUnwrittenArgument(const llvm::MachineMemOperand &Read);

/// The global loads from arguments through which \p MF
/// never writes, that only lack __restrict.
std::vector<llvm::MachineInstr *>
findLoadsThatLackRestrict(llvm::MachineFunction &MF);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_UNWRITTENARGUMENTS_H
