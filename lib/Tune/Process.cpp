//===- Process.cpp - Children that die with their parent ------------------===//

#include "coexec/Tune/Process.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace coexec::tune {
namespace {

using Clock = std::chrono::steady_clock;

/// Moves a descriptor clear of the four that the child's will replace.
int raised(int Descriptor) {
  if (Descriptor < 0 || Descriptor > ChannelDescriptor)
    return Descriptor;
  const int Higher = fcntl(Descriptor, F_DUPFD_CLOEXEC, ChannelDescriptor + 1);
  close(Descriptor);
  return Higher;
}

int anonymousFile(StringRef Contents = "") {
  const int File = raised(memfd_create("coexec-tune", MFD_CLOEXEC));
  for (size_t Done = 0; File >= 0 && Done < Contents.size();) {
    const ssize_t Written =
        pwrite(File, Contents.data() + Done, Contents.size() - Done, Done);
    if (Written <= 0) {
      close(File);
      return -1;
    }
    Done += Written;
  }
  return File;
}

std::string contentsOf(int File) {
  std::string All;
  char Chunk[1 << 16];
  for (ssize_t Got; (Got = pread(File, Chunk, sizeof Chunk, All.size())) > 0;)
    All.append(Chunk, Got);
  return All;
}

/// Other threads may have held locks at the fork, so this makes only system
/// calls.
[[noreturn]] void becomeChild(pid_t Parent, ArrayRef<int> Descriptors,
                              const char *Path, char *const *Words) {
  setpgid(0, 0);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == Parent) {
    for (size_t I = 0; I < Descriptors.size(); ++I)
      dup2(Descriptors[I], I);
    execv(Path, Words);
  }
  _exit(127);
}

bool awaitInput(int Socket, Seconds Patience) {
  pollfd Wanted = {Socket, POLLIN, 0};
  const int Milliseconds = std::clamp(Patience.count() * 1000 + 1, 0.0, 1e9);
  return poll(&Wanted, 1, Milliseconds) > 0;
}

} // namespace

bool Channel::send(StringRef Line) const {
  const std::string Whole = Line.str() + '\n';
  for (StringRef Left = Whole; !Left.empty();) {
    const ssize_t Sent = sys::RetryAfterSignal(-1, ::send, Socket, Left.data(),
                                               Left.size(), MSG_NOSIGNAL);
    if (Sent <= 0)
      return false;
    Left = Left.drop_front(Sent);
  }
  return true;
}

Channel::Heard Channel::receive(std::string &Line, Seconds Patience) {
  const auto Deadline = Clock::now() + Patience;
  size_t End = Pending.find('\n');
  while (End == std::string::npos) {
    if (!awaitInput(Socket, Deadline - Clock::now())) {
      if (Clock::now() >= Deadline)
        return Heard::Nothing;
      continue;
    }
    char Chunk[1 << 16];
    const ssize_t Got =
        sys::RetryAfterSignal(-1, ::read, Socket, &Chunk[0], sizeof Chunk);
    if (Got <= 0)
      return Heard::Closed;
    Pending.append(Chunk, Got);
    End = Pending.find('\n', Pending.size() - Got);
  }
  Line = Pending.substr(0, End);
  Pending.erase(0, End + 1);
  return Heard::Line;
}

std::string Finished::complaint() const {
  constexpr size_t MaxLines = 12, MaxWidth = 400;
  SmallVector<StringRef> All, Lines;
  SplitString(Errors, All, "\n");
  for (const StringRef Line : All)
    if (!Line.contains("remark:") && Lines.size() < MaxLines)
      Lines.push_back(Line.take_front(MaxWidth));
  std::string How = "it exited with " + std::to_string(WEXITSTATUS(Status));
  if (TimedOut)
    How = "it timed out";
  else if (WIFSIGNALED(Status))
    How = "it died of signal " + std::to_string(WTERMSIG(Status)) + " (" +
          strsignal(WTERMSIG(Status)) + ")";
  return Lines.empty() ? How : How + ":\n" + join(Lines, "\n");
}

Expected<std::unique_ptr<Process>> Process::start(const Command &Words,
                                                  StringRef Input) {
  const std::string Path = findProgram(Words.front());
  if (Path.empty())
    return createStringError("there is no program '" + Words.front() + "'");
  std::vector<char *> Pointers;
  for (const std::string &Word : Words)
    Pointers.push_back(const_cast<char *>(Word.c_str()));
  Pointers.push_back(nullptr);

  auto Child = std::make_unique<Process>();
  int Ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends);
  Child->Socket = Ends[0];
  Child->Link = Channel(Child->Socket);
  Child->Output = anonymousFile();
  Child->Errors = anonymousFile();
  const int Theirs[] = {anonymousFile(Input), Child->Output, Child->Errors,
                        raised(Ends[1])};
  const pid_t Parent = getpid();
  const pid_t Id = is_contained(Theirs, -1) ? -1 : fork();
  if (Id == 0)
    becomeChild(Parent, Theirs, Path.c_str(), Pointers.data());
  const std::error_code Reason = errnoAsErrorCode();
  close(Theirs[0]);
  close(Theirs[ChannelDescriptor]);
  if (Id < 0)
    return createStringError("cannot start '" + Path +
                             "': " + Reason.message());
  setpgid(Id, Id); // Whichever of the two gets there first.
  Child->Id = Id;
  return Child;
}

Process::~Process() {
  if (Id != 0)
    finish(Seconds(0));
  for (const int Descriptor : {Output, Errors, Socket})
    if (Descriptor >= 0)
      close(Descriptor);
}

/// Leaves it unreaped, so that its group's number is not given out again.
bool Process::awaitExit(Seconds Patience) const {
  const auto Deadline = Clock::now() + Patience;
  while (true) {
    siginfo_t Info = {};
    if (waitid(P_PID, Id, &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        Info.si_pid != 0)
      return true;
    if (Clock::now() >= Deadline)
      return false;
    // The socket closes just before the exit, unless a grandchild holds it.
    if (awaitInput(Socket, Seconds(0.05)))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

Finished Process::finish(Seconds Patience) {
  Finished End;
  End.TimedOut = !awaitExit(Patience);
  kill(-Id, SIGKILL);
  // A process that is stuck in the GPU's driver may never go.
  if (awaitExit(Seconds(10)))
    waitpid(Id, &End.Status, 0);
  Id = 0;
  End.Output = contentsOf(Output);
  End.Errors = contentsOf(Errors);
  return End;
}

Expected<Finished> runCommand(const Command &Words, StringRef Input,
                              Seconds Patience) {
  Expected<std::unique_ptr<Process>> Child = Process::start(Words, Input);
  if (!Child)
    return Child.takeError();
  return (*Child)->finish(Patience);
}

Expected<std::string> outputOf(const Command &Words, StringRef Input,
                               Seconds Patience) {
  Expected<Finished> End = runCommand(Words, Input, Patience);
  if (!End)
    return End.takeError();
  if (!End->succeeded())
    return createStringError(sys::path::filename(Words.front()) +
                             " failed: " + End->complaint());
  return std::move(End->Output);
}

std::string findProgram(StringRef Name) {
  if (Name.empty())
    return "";
  const ErrorOr<std::string> Found = sys::findProgramByName(Name);
  return Found && sys::fs::can_execute(*Found) ? *Found : "";
}

} // namespace coexec::tune
