//===- RecordCommand.cpp - Runs a program, and records its launches -------===//

#include "Options.h"
#include "Record/Server.h"
#include "Record/Summary.h"
#include "coexec/Support/System/Interception.h"
#include "coexec/Support/System/Wrapping.h"
#include "llvm/Support/Errno.h"
#include <csignal>
#include <fcntl.h>
#include <sys/wait.h>

using namespace llvm;

namespace coexec::tune {
namespace {

cl::sub inRecord() { return cl::sub(commands().Record); }

cl::list<std::string> Words(cl::Positional, inRecord(),
                            cl::desc("-- PROGRAM [ARGUMENT...]"));
cl::opt<std::string>
    Folder("output", inRecord(), cl::init("coexec-recording"),
           cl::value_desc("folder"),
           cl::desc("The recording (default: coexec-recording)"));
cl::opt<bool> Overwrite("overwrite", inRecord(),
                        cl::desc("Replace a recording that is there"));
cl::list<std::string>
    Wanted("kernel", inRecord(), cl::value_desc("name"),
           cl::desc("Only the kernels with this name, or that fit this "
                    "pattern; it may be repeated"));
cl::opt<unsigned>
    Shapes("shapes", inRecord(), cl::init(4), cl::value_desc("count"),
           cl::desc("The shapes to keep of each kernel (default: 4)"));
cl::opt<double> Limit("limit", inRecord(), cl::init(32), cl::value_desc("GiB"),
                      cl::desc("The most that the recording may hold, and that "
                               "one launch may reach (default: 32)"));
cl::opt<unsigned>
    Wait("wait", inRecord(), cl::init(20), cl::value_desc("seconds"),
         cl::desc("How long a launch may wait for the work before it "
                  "(default: 20)"));

/// What this process was given, before main() and LLVM changed it. The program
/// gets the same.
struct Inheritance {
  /// LLVM's parser would take "@name" among them for a file of options.
  char **AfterDashes = nullptr;
  bool IsNested = false;
  std::array<bool, NSIG> IsIgnored = {};
};
constinit Inheritance Given;

/// glibc gives a constructor the arguments of main().
[[gnu::constructor]] void noteInheritance(int Count, char **Arguments) {
  for (int I = Count - 1; I > 0; --I)
    if (StringRef(Arguments[I]) == "--")
      Given.AfterDashes = Arguments + I + 1;
  Given.IsNested = getenv(NestedVariable) != nullptr;
  for (int Signal = 1; Signal < NSIG; ++Signal)
    if (struct sigaction Action; sigaction(Signal, nullptr, &Action) == 0)
      Given.IsIgnored[Signal] = Action.sa_handler == SIG_IGN;
}

RecordOptions readOptions() {
  RecordOptions Options = {Words, Wanted, Shapes, Wait};
  if (Given.AfterDashes) {
    Options.Command.clear();
    for (char **Word = Given.AfterDashes; *Word; ++Word)
      Options.Command.emplace_back(*Word);
  }
  if (Options.Command.empty())
    exitWithError("give a program, as in: coexec-tune record -- python run.py");
  if (Options.Command.front() != Words.front() &&
      !Options.Command.front().starts_with('@'))
    exitWithError("put -- before the program, '" + Words.front() + "'");
  if (Shapes < 1 || Shapes > 1024)
    exitWithError("--shapes must be from 1 to 1024");
  if (Wait < 1 || Wait > 86400)
    exitWithError("--wait must be from 1 to 86400 seconds");
  if (!(Limit > 0 && Limit <= 4096))
    exitWithError("--limit must be above 0, and at most 4096 GiB");
  return Options;
}

/// It has a process of its own, so that the program goes on if it crashes or
/// runs out of memory.
[[noreturn]] void beRecorder(RecordServer &Server,
                             const RecordingWriter &Writer, int Lifeline) {
  // An interrupt is for the program, and we finish when that has ended.
  sigset_t All;
  sigfillset(&All);
  sigprocmask(SIG_SETMASK, &All, nullptr);
  Server.serve(Lifeline);
  if (Error E = Server.ledger().save(/*IsComplete=*/true))
    exitWithError("the recording is not complete: " + toString(std::move(E)));
  errs() << summarise(Server.ledger().index(/*IsComplete=*/true),
                      {Folder, Writer.storedBytes(),
                       Server.count(record::PlainLaunches),
                       Server.count(record::UnwantedLaunches), Wanted});
  std::_Exit(0);
}

} // namespace

int recordCommand() {
  const RecordOptions Options = readOptions();
  // It then fails as in a shell, and an earlier recording stays.
  if (findProgram(Options.Command.front()).empty())
    return becomeProgram(Options.Command, "coexec-tune");
  orExit(preloadLibrary("libCoExecRecord.so"));
  RecordingWriter Writer(Folder, static_cast<uint64_t>(Limit * (1 << 30)));
  orExit(Writer.create(Overwrite));
  RecordServer Server(Options, Writer);
  orExit(Server.listen());

  // While this is ignored, no status is kept for us.
  std::signal(SIGCHLD, SIG_DFL);
  int Lifeline[2];
  const pid_t Recorder = pipe2(Lifeline, O_CLOEXEC) == 0 ? fork() : -1;
  if (Recorder < 0)
    exitWithError(createFileError("a new process", errnoAsErrorCode()));
  if (Recorder == 0) {
    close(Lifeline[1]);
    beRecorder(Server, Writer, Lifeline[0]);
  }
  Server.stopListening();

  setenv(record::SocketVariable, Server.address().c_str(), /*replace=*/1);
  if (!Given.IsNested)
    unsetenv(NestedVariable);
  const int Status = orExit(runWorker([&] {
    for (int Signal = 1; Signal < NSIG; ++Signal)
      std::signal(Signal, Given.IsIgnored[Signal] ? SIG_IGN : SIG_DFL);
    return becomeProgram(Options.Command, "coexec-tune");
  }));
  close(Lifeline[1]);
  int Recorded = 0;
  sys::RetryAfterSignal(-1, waitpid, Recorder, &Recorded, 0);

  // The program's status counts, even if nobody reads what we say.
  std::signal(SIGPIPE, SIG_IGN);
  if (WIFSIGNALED(Recorded))
    errs() << "coexec-tune: error: the recorder was ended by signal "
           << WTERMSIG(Recorded) << "; what it had recorded can be used\n";
  errs().clear_error();
  return Status == 0 && Recorded != 0 ? 1 : endLike(Status);
}

} // namespace coexec::tune
