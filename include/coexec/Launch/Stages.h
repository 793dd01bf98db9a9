//===- Stages.h - Runs the compiler's job, and keeps its IR -----*- C++ -*-===//
//
// The front end takes most of a compile's time, so it is to run once. Clang's
// job becomes two, with bitcode between them, and lld saves what it has anyway:
//
//   clang -cc1 -emit-obj k.hip    clang -cc1 -emit-llvm-bc k.hip
//                                 clang -cc1 -emit-obj -disable-llvm-passes
//   ld.lld k.bc                   ld.lld k.bc --save-temps=opt --lto-obj-path=
//
// The output is the same as that of the job as it was.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_LAUNCH_STAGES_H
#define COEXEC_LAUNCH_STAGES_H

#include "coexec/Support/System/Process.h"

namespace coexec::launch {

struct JobRun {
  int Code = 0;
  std::string Messages; ///< Its standard error.
  /// The files between the stages. Both are empty if none were kept.
  std::string Bitcode = {};
  CommandLine Objects = {}; ///< Only for a link: those that it has generated.
  /// What generates the code again, and may be run without some of its flags.
  CommandLine BackEnd = {};
};

/// It shares our standard input and output. Its files go in \p Directory.
llvm::Expected<JobRun> runWhole(const CommandLine &Job,
                                const std::string &Directory);

/// Whether \p Job writes files beside its output that two stages would not.
bool hasSideFiles(const CommandLine &Job);

/// \p Job is a device compile or link that writes no such files.
llvm::Expected<JobRun> runInStages(const CommandLine &Job,
                                   const std::string &Directory);

/// The stages of a job that has run already. It writes only in \p Directory.
llvm::Expected<JobRun> repeatInStages(CommandLine Job,
                                      const std::string &Directory);

} // namespace coexec::launch

#endif // COEXEC_LAUNCH_STAGES_H
