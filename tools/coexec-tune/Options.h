//===- Options.h - Commands, and their shared options -----------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_OPTIONS_H
#define COEXEC_TOOLS_TUNE_OPTIONS_H

#include "coexec/Support/System/Tool.h"
#include "coexec/Tune/Run/Context.h"
#include "coexec/Tune/Run/History.h"
#include "llvm/Support/CommandLine.h"

namespace coexec::tune {

/// Options in other files refer to these during static initialisation, so they
/// are built on first use, by commands().
struct Commands {
  using Command = llvm::cl::SubCommand;

  Command Run{"run", "Try each candidate on each kernel, and keep the results"};
  Command Record{"record", "Run a program, and record its kernels' launches"};
  Command Init{"init", "Draft a launch file from a source's kernels"};
  Command Export{"export", "Write the winners as a file for -coexec-tuned"};
  Command Dump{"dump", "Write a store's records to a file"};
  Command Load{"load", "Merge dumps or other stores into a store"};
  Command Runs{"runs", "List a store's runs"};
  Command Compare{"compare", "Compare two runs; exits with 2 on a regression"};
  Command Devices{"devices", "List the GPUs that HIP finds"};
  Command Replay{"replay", "Time a job that `run --save-jobs` wrote"};
  Command Profile{"profile", "Run one candidate under rocprofv3"};
  Command Selftest{"selftest", "Check CoExec and its model on this GPU"};
  Command Doctor{"doctor", "Tell how a compiler can use CoExec, and test it"};
};
Commands &commands();

extern llvm::cl::opt<std::string> StorePath;
extern llvm::cl::opt<std::string> PluginPath;
extern llvm::cl::opt<bool> AllowForks;
extern llvm::cl::opt<bool> Json;
extern llvm::cl::list<unsigned> DeviceIndices;
extern llvm::cl::list<std::string> CandidateNames;
extern llvm::cl::list<std::string> KernelNames;

/// With --arch, --project and --kernel. The caller adds the installed GPU.
InputRequest requestFromOptions(std::vector<std::string> Paths);

/// If one of the request's paths is a recording, this removes it, and has the
/// request choose its kernels in place of launch files.
std::optional<Workload> takeRecording(InputRequest &Request);

/// Those of -I and -D. Each directory is an absolute path.
CommandLine preprocessorFlags();

/// The compiler defaults to that of the project that \p Inputs come from.
std::string compilerFor(llvm::ArrayRef<TuningInput> Inputs);
CompileOptions compileOptions();
Toolchain toolchainFromOptions(llvm::ArrayRef<TuningInput> Inputs);

TimingMethod methodFromOptions();
Seconds gpuTimeout();

/// Those that --device names, or else all. Never empty.
std::vector<Device> devicesFromOptions(const DeviceList &Found);
/// For the commands that use a single GPU.
Device deviceFromOptions();
void exitUnlessOk(const JobReply &Reply);

/// The store that --store names, with its runs.
struct OpenedStore {
  std::unique_ptr<Store> Db;
  std::vector<RunGroup> Runs;
};
OpenedStore storeFromOptions();

/// Like writeFile, but it overwrites only an empty file, or one of the same
/// \p Kind. A slip such as `export kernel.hip` then loses nothing.
void saveOutput(llvm::StringRef Path, llvm::StringRef Bytes,
                llvm::StringRef Kind,
                llvm::function_ref<bool(llvm::StringRef Old)> IsOfKind);
/// Exits if saveOutput would refuse.
void checkOutput(llvm::StringRef Path, llvm::StringRef Kind,
                 llvm::function_ref<bool(llvm::StringRef Old)> IsOfKind);

/// \p Word as a shell reads it back.
std::string quotedForShell(llvm::StringRef Word);

void warn(const llvm::Twine &Message);

/// Each returns the exit status.
int tuneCommand();
int recordCommand();
int initCommand();
int exportCommand();
int dumpCommand();
int loadCommand();
int runsCommand();
int compareCommand();
int devicesCommand();
int replayCommand();
int profileCommand();
int selftestCommand();
int doctorCommand();

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_OPTIONS_H
