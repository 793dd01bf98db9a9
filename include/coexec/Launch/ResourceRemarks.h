//===- ResourceRemarks.h - Remarks about the code that ships ----*- C++ -*-===//

#ifndef COEXEC_LAUNCH_RESOURCEREMARKS_H
#define COEXEC_LAUNCH_RESOURCEREMARKS_H

#include "coexec/Compile/Report.h"

namespace coexec::launch {

/// The messages of both back ends. Under -Rpass-analysis=kernel-resource-usage
/// both describe a kernel, and only the winner's description stays.
std::string mergeResourceRemarks(llvm::StringRef Theirs, llvm::StringRef Ours,
                                 const CompileReport &Report);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_RESOURCEREMARKS_H
