//===- Diagnostics.h - Remarks, warnings and errors -------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_HOST_DIAGNOSTICS_H
#define COEXEC_PLUGIN_HOST_DIAGNOSTICS_H

#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"

namespace coexec {

using Remark = llvm::MachineOptimizationRemark;
/// A value that is part of a remark's text, and a field of its YAML.
using Field = llvm::DiagnosticInfoOptimizationBase::Argument;

/// Calls \p Write only if the user wants remarks. All of ours are plain
/// remarks, so that -pass-remarks=coexec also tells what was left alone.
void emitRemark(llvm::MachineBasicBlock &MBB, llvm::StringRef Name,
                llvm::function_ref<void(Remark &)> Write);

void warn(const llvm::Function &F, const llvm::Twine &Message);
void fail(const llvm::Function &F, const llvm::Twine &Message);

} // namespace coexec

#endif // COEXEC_PLUGIN_HOST_DIAGNOSTICS_H
