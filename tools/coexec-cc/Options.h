//===- Options.h - The launcher's own options -------------------*- C++ -*-===//

#ifndef COEXEC_CC_OPTIONS_H
#define COEXEC_CC_OPTIONS_H

#include "Compile.h"

namespace coexec {

/// Says that the user needs no reminder of the link under -fgpu-rdc.
constexpr llvm::StringRef InLinkTooFlag = "--in-link-too";

/// Those of the environment, and then \p Given, which so prevail.
CommandLine withEnvironmentOptions(llvm::ArrayRef<std::string> Given);

/// Gives \p Flags to every coexec-cc that starts from this process, in whatever
/// directory.
void exportOptions(CommandLine Flags);

/// Exits if one of \p Flags is no option.
launch::Options readOptions(const CommandLine &Flags);

/// Exits too if \p Command names no program.
Request readRequest(const CommandLine &Flags, const CommandLine &Command);

} // namespace coexec

#endif // COEXEC_CC_OPTIONS_H
