//===- Process.h - Child processes that die with their parent ---*- C++ -*-===//
//
// llvm::sys::ExecuteAndWait is not enough for the tuner. A worker that hangs on
// the GPU must not outlive us, a timeout must also kill the programs that a
// compiler driver starts, and a worker needs a channel in both directions.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SUPPORT_SYSTEM_PROCESS_H
#define COEXEC_SUPPORT_SYSTEM_PROCESS_H

#include "llvm/Support/Error.h"
#include <chrono>
#include <sys/types.h>

namespace coexec {

using Seconds = std::chrono::duration<double>;

/// A program and its arguments. No shell sees them.
using CommandLine = std::vector<std::string>;

/// A timeout that never expires in practice, but cannot overflow a clock.
constexpr Seconds Forever = std::chrono::hours(24 * 365);

/// The descriptor on which a child finds its channel. Standard output will not
/// do, since HIP and kernels print to it.
constexpr int ChannelDescriptor = 3;

/// Sends and receives lines of text, over a socket that it does not own.
class LineChannel {
public:
  enum class Received { Line, Closed, TimedOut };

  explicit LineChannel(int Socket = ChannelDescriptor) : Socket(Socket) {}

  /// Returns false if the other end is closed.
  bool send(llvm::StringRef Line) const;
  Received receive(std::string &Line, Seconds Timeout);

private:
  int Socket;
  std::string Pending; ///< Read from the socket, but not yet returned.
};

struct ProcessResult {
  bool TimedOut = false;
  int Status = 0; ///< As from waitpid.
  std::string Output;
  std::string Errors;

  bool succeeded() const { return !TimedOut && Status == 0; }
  /// Says how the process ended, and quotes the start of its standard error.
  std::string describeFailure() const;
  /// Success, or else an error with that description, which mayPass() can read.
  llvm::Error check(llvm::StringRef Program) const;
};

/// Whether the cause of \p Fault lies with the machine and not with the inputs,
/// so that another try may end otherwise. A program says that of its own
/// failure by the status EX_TEMPFAIL.
bool mayPass(const llvm::Error &Fault);

/// A child in a process group of its own. Its standard streams are anonymous
/// files, so that it never blocks on them and nothing is left behind. Linux
/// kills it when the thread that started it ends.
class ChildProcess {
public:
  static llvm::Expected<std::unique_ptr<ChildProcess>>
  start(const CommandLine &Args, llvm::StringRef Input = "");

  ChildProcess() = default;
  ChildProcess(const ChildProcess &) = delete;
  ChildProcess &operator=(const ChildProcess &) = delete;
  ~ChildProcess();

  LineChannel &channel() { return Channel; }

  /// Waits up to \p Timeout for the child to exit, and then kills its group.
  ProcessResult finish(Seconds Timeout);

private:
  bool awaitExit(Seconds Timeout) const;

  pid_t Id = 0; ///< 0 once it has finished.
  int Output = -1;
  int Errors = -1;
  int Socket = -1;
  LineChannel Channel;
};

/// Fails only if the program cannot be started.
llvm::Expected<ProcessResult>
runCommand(const CommandLine &Args, llvm::StringRef Input, Seconds Timeout);

/// Returns the program's standard output, and fails unless it exits with 0.
llvm::Expected<std::string>
outputOf(const CommandLine &Args, llvm::StringRef Input = "",
         Seconds Timeout = std::chrono::minutes(10));

/// Looks in PATH for a name without a slash. Empty if there is no such program.
std::string findProgram(llvm::StringRef Name);

} // namespace coexec

#endif // COEXEC_SUPPORT_SYSTEM_PROCESS_H
