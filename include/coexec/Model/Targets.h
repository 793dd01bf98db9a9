//===- Targets.h - Which GPUs run a target's code ---------------*- C++ -*-===//
//
// A target is what code is compiled for: one GPU, or a generic target such as
// gfx11-generic, whose code runs on each of several.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_TARGETS_H
#define COEXEC_MODEL_TARGETS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace coexec {

struct Gpu;

/// The tables of the GPUs that run code for \p Target: a generic target's
/// members, or else \p Target itself.
llvm::SmallVector<const Gpu *> membersOf(const Gpu &Target);

/// Whether \p Target is a generic target that has a model.
bool isGeneric(llvm::StringRef Target);

/// Whether code for \p Target runs on the GPU \p Device. Both are target IDs.
bool runsOn(llvm::StringRef Target, llvm::StringRef Device);

} // namespace coexec

#endif // COEXEC_MODEL_TARGETS_H
