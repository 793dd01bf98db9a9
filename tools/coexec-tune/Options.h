//===- Options.h - Commands, and their shared options -----------*- C++ -*-===//

#ifndef COEXEC_TOOLS_TUNE_OPTIONS_H
#define COEXEC_TOOLS_TUNE_OPTIONS_H

#include "coexec/Tune/Campaign.h"
#include "coexec/Tune/History.h"
#include "llvm/Support/CommandLine.h"

namespace coexec::tune {

/// Objects in a function, so that other files' options can name them early.
struct Commands {
  using Command = llvm::cl::SubCommand;

  Command Run{"run", "Try each candidate on each kernel, and keep the results"};
  Command Export{"export", "Write the winners as a file for -coexec-tuned"};
  Command Dump{"dump", "Write a store's records to a file"};
  Command Load{"load", "Merge dumps or other stores into a store"};
  Command Runs{"runs", "List a store's runs"};
  Command Compare{"compare", "Compare two runs; exits with 2 on a regression"};
  Command Devices{"devices", "List the GPUs that HIP finds"};
  Command Replay{"replay", "Time a job that `run --save-jobs` wrote"};
  Command Profile{"profile", "Run one candidate under rocprofv3"};
  Command Doctor{"doctor", "Tell whether a compiler loads and runs the plugin"};
};
Commands &commands();

extern llvm::cl::opt<std::string> StorePath;
extern llvm::cl::opt<std::string> PluginPath;
extern llvm::cl::opt<bool> Json;
extern llvm::cl::list<unsigned> DeviceIndices;
extern llvm::cl::list<std::string> CandidateNames;

llvm::Expected<Toolchain> toolchainAskedFor();
llvm::Expected<Method> methodAskedFor();
Seconds gpuTimeout();

/// Those that --device names, or else all. Never empty.
llvm::Expected<std::vector<Device>> devicesAskedFor(const Inventory &Found);

/// The store that --store names, with its runs.
struct Archive {
  std::unique_ptr<Store> Memory;
  std::vector<WholeRun> Runs;
};
llvm::Expected<Archive> archiveAskedFor();

/// Writes any file but a store.
llvm::Error saveOutput(llvm::StringRef Path, llvm::StringRef Bytes);

void warn(const llvm::Twine &Message);

/// Each returns the exit status.
llvm::Expected<int> tuneCommand();
llvm::Expected<int> exportCommand();
llvm::Expected<int> dumpCommand();
llvm::Expected<int> loadCommand();
llvm::Expected<int> runsCommand();
llvm::Expected<int> compareCommand();
llvm::Expected<int> devicesCommand();
llvm::Expected<int> replayCommand();
llvm::Expected<int> profileCommand();
llvm::Expected<int> doctorCommand();

} // namespace coexec::tune

#endif // COEXEC_TOOLS_TUNE_OPTIONS_H
