//===- Process.h - Children that die with their parent ----------*- C++ -*-===//

#ifndef COEXEC_TUNE_PROCESS_H
#define COEXEC_TUNE_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include <chrono>
#include <sys/types.h>

namespace coexec::tune {

using Seconds = std::chrono::duration<double>;
using Command = std::vector<std::string>;

constexpr Seconds Forever = std::chrono::hours(24 * 365);

/// The descriptor on which a child finds its channel. Standard output will not
/// do, since HIP and kernels print to it.
constexpr int ChannelDescriptor = 3;

/// Lines of text in both directions, over a socket that it does not own.
class Channel {
public:
  enum class Heard { Line, Closed, Nothing };

  explicit Channel(int Socket = ChannelDescriptor) : Socket(Socket) {}

  /// Returns false if the other end has gone.
  bool send(llvm::StringRef Line) const;
  Heard receive(std::string &Line, Seconds Patience);

private:
  int Socket;
  std::string Pending;
};

struct Finished {
  bool TimedOut = false;
  int Status = 0; ///< As from waitpid.
  std::string Output;
  std::string Errors;

  bool succeeded() const { return !TimedOut && Status == 0; }
  /// How it ended, and the gist of its standard error.
  std::string complaint() const;
};

/// A child in a process group of its own. Its standard streams are anonymous
/// files, so that nothing blocks and nothing is left behind. Linux kills it
/// when the thread that started it ends.
class Process {
public:
  static llvm::Expected<std::unique_ptr<Process>>
  start(const Command &Words, llvm::StringRef Input = "");

  Process() = default;
  Process(const Process &) = delete;
  Process &operator=(const Process &) = delete;
  ~Process();

  Channel &channel() { return Link; }

  /// Waits for it to end, and kills it and its group if it does not.
  Finished finish(Seconds Patience);

private:
  bool awaitExit(Seconds Patience) const;

  pid_t Id = 0;
  int Output = -1;
  int Errors = -1;
  int Socket = -1;
  Channel Link;
};

llvm::Expected<Finished> runCommand(const Command &Words, llvm::StringRef Input,
                                    Seconds Patience);

/// Its standard output, if it succeeds.
llvm::Expected<std::string> outputOf(const Command &Words,
                                     llvm::StringRef Input = "",
                                     Seconds Patience = Seconds(600));

/// Looks in PATH for a name without a slash. Empty if there is none.
std::string findProgram(llvm::StringRef Name);

} // namespace coexec::tune

#endif // COEXEC_TUNE_PROCESS_H
