//===- DynamicLds.h - Whether a launch may add LDS --------------*- C++ -*-===//

#ifndef COEXEC_SUPPORT_DYNAMICLDS_H
#define COEXEC_SUPPORT_DYNAMICLDS_H

#include "llvm/IR/Function.h"

namespace coexec {

/// Dynamic LDS is an array of no size, or an argument that points to LDS. This
/// does not look into callees. Once the back end has lowered LDS, it need not,
/// since a kernel then has a use of each such array that they use.
bool mayUseDynamicLds(const llvm::Function &F);

} // namespace coexec

#endif // COEXEC_SUPPORT_DYNAMICLDS_H
