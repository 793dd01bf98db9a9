//===- Handover.h - The compiler's stages, as we can use them --*- C++ -*-===//

#ifndef COEXEC_LAUNCH_HANDOVER_H
#define COEXEC_LAUNCH_HANDOVER_H

#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Stages.h"

namespace coexec::launch {

/// Our back end's flags. One that we do not know is harmless if the compiler's
/// back end makes the same code without it, and otherwise this fails.
llvm::Expected<CommandLine> findOurFlags(const BackEndJob &Translated,
                                         const JobRun &Theirs,
                                         const std::string &Directory);

/// ROCm's LLVM describes types and variables in records that ours cannot read.
/// If the file has any, the lld of \p Job's compiler reduces its debug
/// information to line tables.
llvm::Error makeBitcodeReadable(const std::string &Path,
                                const CommandLine &Job);

/// Makes one relocatable object of those that the link \p Job has generated.
llvm::Error joinObjects(const CommandLine &Objects, const std::string &Joined,
                        const CommandLine &Job);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_HANDOVER_H
