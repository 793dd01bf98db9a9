//===- Aliasing.h - May two accesses touch the same bytes? ------*- C++ -*-===//
//
// LLVM describes one lane's access, and its answer is about one lane. But a
// load into LDS writes a whole wave's worth from that address, and one lane's
// tile[t + 1] is the next lane's tile[t]. Kernels also write LDS as one type
// and read it as another. So offsets, sizes and types prove nothing here: only
// separate objects and alias scopes do.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_CONSTRAINTS_ALIASING_H
#define COEXEC_PLUGIN_CONSTRAINTS_ALIASING_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineInstr.h"

namespace coexec {

/// Global stands for scratch too.
enum class MemorySpace : uint8_t { Lds, Global };

/// Both instructions must access \p Space.
bool mayAliasInAnyLanes(const llvm::MachineInstr &A,
                        const llvm::MachineInstr &B, MemorySpace Space,
                        llvm::BatchAAResults &AA);

} // namespace coexec

#endif // COEXEC_PLUGIN_CONSTRAINTS_ALIASING_H
