//===- Diagnostics.h - Remarks, warnings and errors -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_DIAGNOSTICS_H
#define COEXEC_PLUGIN_HOST_DIAGNOSTICS_H

#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"

namespace coexec {

using Remark = llvm::DiagnosticInfoOptimizationBase;
/// A value that is part of a remark's text, and a field of its YAML.
using Field = llvm::DiagnosticInfoOptimizationBase::Argument;

/// Whether the user asks for remarks of ours, as text or in a file.
bool wantsRemarks(const llvm::MachineFunction &MF);

// These call \p Write only if the user wants the remark.

/// For -pass-remarks=coexec, at the line that defines the function.
void emitVerdict(llvm::MachineFunction &MF, llvm::StringRef Name,
                 llvm::function_ref<void(Remark &)> Write);

/// For the same, at the function's own line that \p MBB comes from.
void emitRemark(llvm::MachineBasicBlock &MBB, llvm::StringRef Name,
                llvm::function_ref<void(Remark &)> Write);

/// For -pass-remarks-analysis=coexec, of which a function may have hundreds.
void emitDetail(llvm::MachineBasicBlock &MBB, llvm::StringRef Name,
                llvm::function_ref<void(Remark &)> Write);

void warn(const llvm::Function &F, const llvm::Twine &Message);
void fail(const llvm::Function &F, const llvm::Twine &Message);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_DIAGNOSTICS_H
