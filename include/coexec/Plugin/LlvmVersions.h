//===- LlvmVersions.h - What differs between LLVM releases ------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LLVMVERSIONS_H
#define COEXEC_PLUGIN_LLVMVERSIONS_H

#include "llvm/Config/llvm-config.h"

namespace coexec {

constexpr bool LlvmHasCoExec = LLVM_VERSION_MAJOR >= 23;

} // namespace coexec

#endif // COEXEC_PLUGIN_LLVMVERSIONS_H
