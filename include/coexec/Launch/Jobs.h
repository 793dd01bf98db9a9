//===- Jobs.h - What a Clang driver would run -------------------*- C++ -*-===//
//
// With -### the driver prints its version, and then each job instead of running
// it:
//
//   Debian clang version 19.1.7 (3~deb12u1)
//    "/usr/bin/clang" "-cc1" "-triple" "amdgcn-amd-amdhsa" "-emit-obj" ...
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LAUNCH_JOBS_H
#define COEXEC_LAUNCH_JOBS_H

#include "coexec/Support/System/Arguments.h"

namespace coexec::launch {

struct DriverPlan {
  std::string Version;  ///< The line that names the compiler.
  std::string Warnings; ///< The driver's own, which no job repeats.
  std::vector<CommandLine> Jobs;
};

DriverPlan readDriverPlan(llvm::StringRef Printed);

/// Whether \p Job is Clang's, and writes an object file for an AMD GPU.
bool isDeviceCompile(const CommandLine &Job);

/// The device compile that does what \p Job completes, if there is one. That is
/// the job itself, except under -save-temps, where the compile writes assembly
/// and a later job assembles it.
std::optional<CommandLine> compileEndedBy(const CommandLine &Job,
                                          const DriverPlan &Plan);

/// Whether \p Job is the new offload driver's clang-linker-wrapper. It has
/// Clang run the device links, so they are in no plan.
bool isLinkerWrapper(const CommandLine &Job);

/// Whether \p Job is lld's, and writes a code object. It runs the back end if
/// its inputs are bitcode, as under -fgpu-rdc.
bool isDeviceLink(const CommandLine &Job);

/// Whether \p Word of a link names a file of code.
bool isLinkInput(llvm::StringRef Word);

/// The GPU of a device compile or link, without its features.
llvm::StringRef gpuOf(const CommandLine &Job);

/// Names the source and the GPU of either, for a message.
std::string describe(const CommandLine &Job);

/// In any of the spellings that the driver, Clang and lld take.
bool isSaveTempsFlag(llvm::StringRef Flag);

/// A device compile or link, made to write to \p Path.
CommandLine writingTo(CommandLine Job, llvm::StringRef Path);

/// \p Job without each of \p Flags and the word after it.
CommandLine withoutValued(const CommandLine &Job,
                          llvm::ArrayRef<llvm::StringRef> Flags);

/// Replaces a job's output, or makes a copy of it. The old file stays until the
/// new one is whole.
llvm::Error copyOutput(llvm::StringRef From, llvm::StringRef To);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_JOBS_H
