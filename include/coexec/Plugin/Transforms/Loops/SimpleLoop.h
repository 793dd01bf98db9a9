//===- SimpleLoop.h - Loops whose code can move out of them -----*- C++ -*-===//
//
// A simple loop has one block and a uniform branch, and leaves EXEC and MODE
// alone. So the same lanes run each of its instructions in each trip, and would
// run a copy of it in a new block before or after the loop.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_LOOPS_SIMPLELOOP_H
#define COEXEC_PLUGIN_TRANSFORMS_LOOPS_SIMPLELOOP_H

#include "coexec/Isa/InstructionSet.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

bool isSimpleLoop(const MachineRegion &Where, InstructionSet &Isa);

llvm::MachineBasicBlock &exitOf(llvm::MachineBasicBlock &Loop);

/// Adds a block that only jumps to \p Loop, on every way into it.
llvm::MachineBasicBlock &addPreheader(llvm::MachineBasicBlock &Loop);

/// Whether each lane's results follow from its own operands alone.
bool isArithmetic(const llvm::MachineInstr &MI);

/// The instructions of \p MBB, in bundles too, that write the virtual register
/// \p R.
llvm::SmallVector<llvm::MachineInstr *, 1>
writersIn(const llvm::MachineBasicBlock &MBB, llvm::Register R);

/// Erases from \p Copy, which is part of a trip outside its loop, the
/// arithmetic that only another trip would have needed.
void eraseDeadArithmetic(llvm::MachineBasicBlock &Copy,
                         llvm::LiveIntervals &LIS);

/// Tells the debugger that \p R no longer holds its variable in \p MBB.
void dropDebugValues(const llvm::MachineBasicBlock &MBB, llvm::Register R);

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_LOOPS_SIMPLELOOP_H
