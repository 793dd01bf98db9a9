//===- Link.h - Makes an object loadable, without a linker ------*- C++ -*-===//
//
// HIP loads only shared objects, and a machine that has just its run-time
// library has no lld. An object that refers to nothing outside itself needs
// little of a linker: addresses for its sections, the distance from each kernel
// descriptor to its code, and the tables that AMDGPUUsage lists. The result has
// the sections and segments that `ld.lld -shared` would give it.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TOOLS_TUNE_SELFTEST_LINK_H
#define COEXEC_TOOLS_TUNE_SELFTEST_LINK_H

#include "llvm/Support/Error.h"

namespace coexec::tune {

/// Fails if \p Object needs a symbol that it lacks, or an absolute address.
llvm::Expected<std::string> linkAlone(llvm::StringRef Object);

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_SELFTEST_LINK_H
