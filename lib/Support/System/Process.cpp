//===- Process.cpp - Child processes that die with their parent -----------===//

#include "coexec/Support/System/Process.h"
#include "coexec/Support/Assert.h"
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
#include <sysexits.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace coexec {
namespace {

using Clock = std::chrono::steady_clock;

/// The child's descriptors 0 to 3 are set with dup2, so their sources must have
/// higher numbers or one could overwrite another.
int moveAboveChannel(int Descriptor) {
  if (Descriptor < 0 || Descriptor > ChannelDescriptor)
    return Descriptor;
  const int Higher = fcntl(Descriptor, F_DUPFD_CLOEXEC, ChannelDescriptor + 1);
  close(Descriptor);
  return Higher;
}

int anonymousFile(StringRef Contents = "") {
  const int File = moveAboveChannel(memfd_create("coexec-tune", MFD_CLOEXEC));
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
                              const char *Path, char *const *Args) {
  setpgid(0, 0);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == Parent) {
    for (size_t I = 0; I < Descriptors.size(); ++I)
      dup2(Descriptors[I], I);
    execv(Path, Args);
  }
  _exit(127);
}

bool awaitInput(int Socket, Seconds Timeout) {
  pollfd Request = {Socket, POLLIN, 0};
  const int Milliseconds = std::clamp(Timeout.count() * 1000 + 1, 0.0, 1e9);
  return poll(&Request, 1, Milliseconds) > 0;
}

} // namespace

bool LineChannel::send(StringRef Line) const {
  COEXEC_ASSERT(!Line.contains('\n'), "a message must be one line");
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

LineChannel::Received LineChannel::receive(std::string &Line, Seconds Timeout) {
  const auto Deadline = Clock::now() + Timeout;
  size_t End = Pending.find('\n');
  while (End == std::string::npos) {
    if (!awaitInput(Socket, Deadline - Clock::now())) {
      if (Clock::now() >= Deadline)
        return Received::TimedOut;
      continue;
    }
    char Chunk[1 << 16];
    const ssize_t Got =
        sys::RetryAfterSignal(-1, ::read, Socket, &Chunk[0], sizeof Chunk);
    if (Got <= 0)
      return Received::Closed;
    Pending.append(Chunk, Got);
    End = Pending.find('\n', Pending.size() - Got);
  }
  Line = Pending.substr(0, End);
  Pending.erase(0, End + 1);
  return Received::Line;
}

std::string ProcessResult::describeFailure() const {
  // Enough for a diagnostic with its notes, but not for a whole stack dump.
  constexpr size_t MaxLines = 12, MaxWidth = 400;
  SmallVector<StringRef> Lines;
  SplitString(Errors, Lines, "\n");
  Lines.truncate(std::min(Lines.size(), MaxLines));
  for (StringRef &Line : Lines)
    Line = Line.take_front(MaxWidth);
  std::string Ending = "it exited with " + std::to_string(WEXITSTATUS(Status));
  if (TimedOut)
    Ending = "it timed out";
  else if (WIFSIGNALED(Status))
    Ending = "it died of signal " + std::to_string(WTERMSIG(Status)) + " (" +
             strsignal(WTERMSIG(Status)) + ")";
  return Lines.empty() ? Ending : Ending + ":\n" + join(Lines, "\n");
}

Error ProcessResult::check(StringRef Program) const {
  if (succeeded())
    return Error::success();
  // A crash would happen again, unlike a signal from outside or from a limit.
  constexpr int Crashes[] = {SIGABRT, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
  // A shell exits with this or more if its program is missing or was killed.
  constexpr int NotRun = 126;
  const int Code = WEXITSTATUS(Status);
  const bool MayPass =
      TimedOut ||
      (WIFSIGNALED(Status) ? !is_contained(Crashes, WTERMSIG(Status))
                           : Code == EX_TEMPFAIL || Code >= NotRun);
  return createStringError(
      MayPass ? std::make_error_code(std::errc::resource_unavailable_try_again)
              : inconvertibleErrorCode(),
      sys::path::filename(Program) + " failed: " + describeFailure());
}

bool mayPass(const Error &Fault) {
  constexpr int Causes[] = {EACCES, EAGAIN, EDQUOT, EFBIG,  EIO,   EMFILE,
                            ENFILE, ENOENT, ENOMEM, ENOSPC, EROFS, ESTALE};
  bool Found = false;
  visitErrors(Fault, [&](const ErrorInfoBase &Info) {
    const std::error_code Code = Info.convertToErrorCode();
    Found |= Code.category() == std::generic_category() &&
             is_contained(Causes, Code.value());
  });
  return Found;
}

Expected<std::unique_ptr<ChildProcess>>
ChildProcess::start(const CommandLine &Args, StringRef Input) {
  COEXEC_ASSERT(!Args.empty(), "a command line needs a program");
  const std::string Path = findProgram(Args.front());
  if (Path.empty())
    return createStringError(
        std::make_error_code(std::errc::no_such_file_or_directory),
        "there is no program '" + Args.front() + "'");
  std::vector<char *> Pointers;
  for (const std::string &Word : Args)
    Pointers.push_back(const_cast<char *>(Word.c_str()));
  Pointers.push_back(nullptr);

  auto Child = std::make_unique<ChildProcess>();
  int Ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends);
  Child->Socket = Ends[0];
  Child->Channel = LineChannel(Child->Socket);
  Child->Output = anonymousFile();
  Child->Errors = anonymousFile();
  const int ChildDescriptors[] = {anonymousFile(Input), Child->Output,
                                  Child->Errors, moveAboveChannel(Ends[1])};
  const pid_t Parent = getpid();
  const pid_t Id = is_contained(ChildDescriptors, -1) ? -1 : fork();
  if (Id == 0)
    becomeChild(Parent, ChildDescriptors, Path.c_str(), Pointers.data());
  const std::error_code Reason = errnoAsErrorCode();
  close(ChildDescriptors[0]);
  close(ChildDescriptors[ChannelDescriptor]);
  if (Id < 0)
    return createStringError(Reason, "cannot start '" + Path +
                                         "': " + Reason.message());
  // The child does this too, since either process may be the first to run.
  setpgid(Id, Id);
  Child->Id = Id;
  return Child;
}

ChildProcess::~ChildProcess() {
  if (Id != 0)
    finish(Seconds(0));
  for (const int Descriptor : {Output, Errors, Socket})
    if (Descriptor >= 0)
      close(Descriptor);
}

/// Does not reap the child, so that its group's ID cannot be reused before
/// finish() has killed the group.
bool ChildProcess::awaitExit(Seconds Timeout) const {
  const auto Deadline = Clock::now() + Timeout;
  while (true) {
    siginfo_t Info = {};
    if (waitid(P_PID, Id, &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        Info.si_pid != 0)
      return true;
    if (Clock::now() >= Deadline)
      return false;
    // The socket closes just before the exit, which ends this wait early. A
    // grandchild may hold it open, so look again every 50 ms.
    if (awaitInput(Socket, Seconds(0.05)))
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

ProcessResult ChildProcess::finish(Seconds Timeout) {
  COEXEC_ASSERT(Id > 0, "the child has already finished");
  ProcessResult Result;
  Result.TimedOut = !awaitExit(Timeout);
  kill(-Id, SIGKILL);
  // A process that is stuck in the GPU's driver may never exit.
  if (awaitExit(Seconds(10)))
    waitpid(Id, &Result.Status, 0);
  Id = 0;
  Result.Output = contentsOf(Output);
  Result.Errors = contentsOf(Errors);
  return Result;
}

Expected<ProcessResult> runCommand(const CommandLine &Args, StringRef Input,
                                   Seconds Timeout) {
  Expected<std::unique_ptr<ChildProcess>> Child =
      ChildProcess::start(Args, Input);
  if (!Child)
    return Child.takeError();
  return (*Child)->finish(Timeout);
}

Expected<std::string> outputOf(const CommandLine &Args, StringRef Input,
                               Seconds Timeout) {
  Expected<ProcessResult> Result = runCommand(Args, Input, Timeout);
  if (!Result)
    return Result.takeError();
  if (Error E = Result->check(Args.front()))
    return E;
  return std::move(Result->Output);
}

std::string findProgram(StringRef Name) {
  if (Name.empty())
    return "";
  const ErrorOr<std::string> Found = sys::findProgramByName(Name);
  return Found && sys::fs::can_execute(*Found) ? *Found : "";
}

} // namespace coexec
