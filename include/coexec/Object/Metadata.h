//===- Metadata.h - Reads a code object's metadata note ---------*- C++ -*-===//
//
// The note is a MessagePack document. AMDGPUUsage describes it, under "Code
// Object V3 Metadata", and later versions keep the keys that are read here.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_OBJECT_METADATA_H
#define COEXEC_OBJECT_METADATA_H

#include "llvm/Support/Error.h"
#include <vector>

namespace coexec {

/// One parameter's place in the kernarg segment.
struct KernelParameter {
  uint64_t Offset = 0;
  uint64_t Bytes = 0;
  bool IsPointer = false;
};

/// A field that the note lacks is empty or 0.
struct KernelMetadata {
  std::string Symbol;
  std::vector<KernelParameter> Parameters; ///< Without the hidden ones.
  uint64_t ArgumentBytes = 0;              ///< With the hidden ones.
  uint64_t StaticLds = 0;
  uint64_t MaxWorkgroupSize = 0;
  bool RequiresWorkgroupSize = false; ///< The largest is the only one.
};

/// Fails if \p Image is not a sound ELF file. A note that is missing or is not
/// valid MessagePack describes no kernels.
llvm::Expected<std::vector<KernelMetadata>>
readKernelMetadata(llvm::StringRef Image);

} // namespace coexec

#endif // COEXEC_OBJECT_METADATA_H
