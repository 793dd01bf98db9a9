//===- TunedFile.h - The winners that coexec-tune exports -------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_OPTIONS_TUNEDFILE_H
#define COEXEC_PLUGIN_OPTIONS_TUNEDFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include <map>

namespace coexec {

using AttributeValues = std::map<std::string, std::string>;
/// By kernel name and GPU.
using TunedKernels =
    std::map<std::pair<std::string, std::string>, AttributeValues>;

llvm::Expected<TunedKernels> readTunedFile(llvm::StringRef Path);

} // namespace coexec

#endif // COEXEC_PLUGIN_OPTIONS_TUNEDFILE_H
