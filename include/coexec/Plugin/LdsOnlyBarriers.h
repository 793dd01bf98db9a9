//===- LdsOnlyBarriers.h - Barriers that guard only LDS ---------*- C++ -*-===//
//
// A workgroup barrier orders global loads too, and on most GPUs its fence waits
// for them. That matters only if the workgroup writes global memory. Most
// kernels write nothing until their epilogue, so a barrier need not hold loads
// back if
//  - all waves meet the same barriers in the same order,
//  - no wave can have written global memory before it, and
//  - none can afterwards, until a later barrier has ordered all loads.
// Whatever could pass a signal between waves counts as a write: an atomic or
// volatile access, even in LDS, and a fence that is not part of a barrier.
//
// A load of a read-only argument needs only the first two conditions, in a
// kernel that has no such signals at all.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_LDSONLYBARRIERS_H
#define COEXEC_PLUGIN_LDSONLYBARRIERS_H

#include "coexec/Model/Gpu.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// Tags such barriers, with their fences and waits, and narrows the fences to
/// LDS. Returns how many instructions that is. Tags the constant loads too.
unsigned tagLdsOnlyBarriers(llvm::MachineFunction &MF, const Gpu &G);

/// The same for all other workgroup barriers and fences, on the author's word.
unsigned tagPromisedBarriers(llvm::MachineFunction &MF);

bool isTaggedLdsOnly(const llvm::MachineInstr &MI);
bool isTaggedConstant(const llvm::MachineInstr &MI);

/// Removes the tags, for when the checker does not agree.
void untagLdsOnlyBarriers(llvm::MachineFunction &MF);

} // namespace coexec

#endif // COEXEC_PLUGIN_LDSONLYBARRIERS_H
