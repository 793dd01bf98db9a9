//===- GroupUniformity.h - Do all waves meet the same barriers? -*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_MEMORY_GROUPUNIFORMITY_H
#define COEXEC_PLUGIN_TRANSFORMS_MEMORY_GROUPUNIFORMITY_H

#include "llvm/IR/Function.h"

namespace coexec {

/// Whether every branch that a barrier depends on goes the same way in the
/// whole workgroup. LLVM's own uniformity is only that of one wave.
bool hasUniformBarriers(llvm::Function &Kernel);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_MEMORY_GROUPUNIFORMITY_H
