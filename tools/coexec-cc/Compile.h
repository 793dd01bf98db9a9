//===- Compile.h - The compiler's jobs, with ours between them --*- C++ -*-===//
//
// Where Clang generates the code, we run the driver's jobs ourselves. Where lld
// does, the driver runs them, and finds us in lld's place: see StandIn.h.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CC_COMPILE_H
#define COEXEC_CC_COMPILE_H

#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Replacement.h"

namespace coexec {

struct Request {
  launch::Options Asked;
  CommandLine Flags; ///< Those that Asked was read from.
  CommandLine Command;
};

struct Outcome {
  int Code = 0;
  /// The compile succeeded, but kept the compiler's code for a reason that the
  /// inputs do not decide.
  bool MayPass = false;
};

/// The program shares our terminal and standard input. Returns its exit code.
int run(const CommandLine &Command);

/// No jobs if the driver objects, or is to run none. Its temporary files are to
/// be in \p Directory.
launch::DriverPlan askDriver(CommandLine Command, const std::string &Directory);

/// If not, the compiler's output is ours too.
bool generatesGpuCode(const launch::DriverPlan &Plan);

Outcome runCompiler(const Request &Compile, const launch::DriverPlan &Plan,
                    const std::string &Directory);

/// Runs a device link as the stand-in at \p OurPath, which runCompiler() has
/// made.
int linkForGpu(const Request &Link, llvm::StringRef Version,
               llvm::StringRef OurPath);

} // namespace coexec

#endif // COEXEC_CC_COMPILE_H
