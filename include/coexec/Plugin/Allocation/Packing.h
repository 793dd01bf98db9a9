//===- Packing.h - Assigns the vector registers -----------------*- C++ -*-===//
//
// LLVM's allocator splits or spills a value that finds no room. With tuples
// whose parts die one at a time, that happens well below the limit. So we pack
// the values first, each one whole. One that finds no room displaces those that
// are easiest to place again, and is from then on harder to displace itself.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_ALLOCATION_PACKING_H
#define COEXEC_PLUGIN_ALLOCATION_PACKING_H

#include "coexec/Schedule/Heuristics.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/LiveRegMatrix.h"

namespace coexec {

/// Call just ahead of LLVM's last allocator. It leaves all the values to that
/// one unless all fit, since it cannot tell which are cheap to spill.
void packRegisters(llvm::MachineFunction &MF, llvm::LiveIntervals &LIS,
                   llvm::LiveRegMatrix &Matrix, const Heuristics &Constants);

} // namespace coexec

#endif // COEXEC_PLUGIN_ALLOCATION_PACKING_H
