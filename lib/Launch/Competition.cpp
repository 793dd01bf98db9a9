//===- Competition.cpp - Has coexec-llc compete with one object -----------===//

#include "coexec/Launch/Competition.h"
#include "coexec/Compile/Outcomes.h"
#include "coexec/Support/System/Files.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace coexec::launch {
namespace {

std::string generator() { return pathFrom(programPath(), "coexec-llc"); }

/// How \p Run has failed, if it has. That is one line if the generator names an
/// error, and then without the path of \p Input, which is temporary.
Error faultOf(Expected<ProcessResult> &Run, StringRef Input) {
  if (!Run)
    return Run.takeError();
  Error Fault = Run->check(generator());
  if (!Fault || mayPass(Fault))
    return Fault;
  for (const StringRef Line : split(Run->Errors, '\n')) {
    constexpr StringRef Label = "error: ";
    const size_t At = Line.find_insensitive(Label);
    if (At == StringRef::npos)
      continue;
    StringRef Cause = Line.drop_front(At + Label.size());
    Cause.consume_front(("'" + Input + "': ").str());
    consumeError(std::move(Fault));
    return createStringError(Cause);
  }
  return Fault;
}

class Competition {
public:
  Competition(const Entry &Theirs, const Options &Asked, std::string &Messages)
      : Theirs(Theirs), Asked(Asked), Messages(Messages) {}

  Expected<CompileReport> run() {
    Expected<CompileReport> Whole = runFor({});
    if (Whole || Asked.Force || Theirs.Kernels.size() < 2)
      return Whole;
    if (Error E = divide(Theirs.Kernels, Whole.takeError()))
      return E;
    if (!Parts.Kernels.empty())
      summariseKernels(Parts);
    return std::move(Parts);
  }

private:
  /// A fault of the whole file shows in every part, so the search needs an end.
  static constexpr unsigned MostRuns = 64;

  /// \p Kernels may be empty, for all of them.
  Expected<CompileReport> runFor(ArrayRef<std::string> Kernels) {
    CommandLine Command = {generator(), "-filetype=obj", "-verdict=-",
                           "-producer=" + Theirs.Version};
    append_range(Command, Theirs.Flags);
    if (Asked.AllowForks)
      Command.emplace_back("-allow-unaudited");
    if (Asked.Force)
      Command.emplace_back("-force");
    // The last strategy prevails. One that the compiler was given is the one to
    // beat.
    Command.emplace_back(Asked.OptIn ? "-opt-in"
                                     : "-amdgpu-sched-strategy=coexec");
    if (Asked.Verbose)
      Command.emplace_back("-pass-remarks=coexec");
    append_range(Command, Asked.Settings);
    // The names of many templates' instances would not fit a command line.
    std::string Names;
    for (const std::string &Kernel : Kernels)
      Names += "-only-kernel=" + Kernel + "\n";
    Command.insert(Command.end(), {"@/dev/stdin", "-rival=" + Theirs.Object,
                                   "-o", Theirs.Object, Theirs.Bitcode});
    ++Runs;
    const size_t Count =
        Kernels.empty() ? Theirs.Kernels.size() : Kernels.size();
    Expected<ProcessResult> Run = runCommand(
        Command, Names, std::min(Seconds(Asked.TimeLimit * Count), Forever));
    if (Error E = faultOf(Run, Theirs.Bitcode))
      return E;
    Messages += Run->Errors;
    return decodeJsonText<CompileReport>(Run->Output, "verdict");
  }

  /// Looks for those of \p Kernels that cause \p Fault. Each half that has none
  /// leaves its winners in the object, which is the next one's rival.
  Error divide(ArrayRef<std::string> Kernels, Error Fault) {
    if (mayPass(Fault))
      return Fault;
    const std::string Why = toString(std::move(Fault));
    if (Kernels.size() == 1 || Runs >= MostRuns) {
      for (const std::string &Name : Kernels)
        Parts.Kernels.push_back(
            {.Name = Name, .Judged = {Why, true}, .Reason = Why});
      return Error::success();
    }
    const size_t Middle = Kernels.size() / 2;
    for (const auto Half :
         {Kernels.take_front(Middle), Kernels.drop_front(Middle)}) {
      Expected<CompileReport> Own = runFor(Half);
      if (!Own) {
        if (Error E = divide(Half, Own.takeError()))
          return E;
        continue;
      }
      append_range(Parts.Kernels, Own->Kernels);
      Parts.Violation = Own->Violation;
    }
    return Error::success();
  }

  const Entry &Theirs;
  const Options &Asked;
  std::string &Messages;
  unsigned Runs = 0;
  CompileReport Parts;
};

} // namespace

Error checkFlags(const CommandLine &Flags) {
  if (Flags.empty())
    return Error::success();
  CommandLine Command = {generator(), "-check-flags"};
  append_range(Command, Flags);
  Expected<ProcessResult> Run = runCommand(Command, "", Options().TimeLimit);
  return faultOf(Run, "");
}

Expected<CompileReport> compete(const Entry &Theirs, const Options &Asked,
                                std::string &Messages) {
  return Competition(Theirs, Asked, Messages).run();
}

} // namespace coexec::launch
