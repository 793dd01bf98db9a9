//===- Replacement.cpp - Our code in place of one job's -------------------===//

#include "coexec/Launch/Replacement.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Compile/Report.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::launch {
namespace {

void note(const CommandLine &Job, const Twine &Message) {
  errs() << "coexec-cc: " << describe(Job) << ": " << Message << '\n';
}

CommandLine compileCommand(const BackEndJob &Ours, StringRef Version,
                           const Options &Asked) {
  CommandLine Command = {pathFrom(programPath(), "coexec-llc"), "-filetype=obj",
                         "-verdict=-", ("-producer=" + Version).str()};
  append_range(Command, Ours.Flags);
  for (const std::string &Word : Ours.Link)
    Command.push_back("-link-with=" + Word);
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
  return Command;
}

/// Runs \p Job again up to its back end, and then ours, which leaves the winner
/// as the output.
Expected<CompileReport> compete(const CommandLine &Job, StringRef Version,
                                const Options &Asked) {
  if (Error E = checkProducer(Version, Asked.AllowForks, gpuOf(Job)))
    return E;
  Expected<BackEndJob> Ours = translateJob(Job);
  if (!Ours)
    return Ours.takeError();
  Expected<std::string> Bitcode =
      outputOf(writingTo(stoppingAtBitcode(Job), "-"), "", Forever);
  if (!Bitcode)
    return Bitcode.takeError();
  const std::string Output = valueOf(Job, "-o").str();
  CommandLine Command = compileCommand(*Ours, Version, Asked);
  Command.insert(Command.end(), {"-rival=" + Output, "-o", Output});
  Expected<ProcessResult> Run = runCommand(Command, *Bitcode, Forever);
  if (Error E = Run ? Run->check(Command.front()) : Run.takeError())
    return E;
  errs() << Run->Errors;
  return decodeJsonText<CompileReport>(Run->Output, "verdict");
}

/// Where ours cannot be made, the report has that as its reason.
CompileReport replaceOutput(const CommandLine &Job, StringRef Version,
                            const Options &Asked, bool &MayPass) {
  const StringRef Path = valueOf(Job, "-o");
  std::string Theirs;
  Screening Screened;
  CompileReport Report;
  Error Fault = sys::fs::is_regular_file(Path)
                    ? readFile(Path, MaxBinaryBytes >> 20).moveInto(Theirs)
                    : createStringError("the output is not a file");
  if (!Fault)
    Fault =
        screen(Theirs, gpuOf(Job), Asked.Tuned, Asked.Force).moveInto(Screened);
  if (!Fault && Screened.Obstacle.empty())
    Fault = compete(Job, Version, Asked).moveInto(Report);
  if (!Fault)
    return Report;
  MayPass |= mayPass(Fault);
  return {.IsWorthCompiling = true,
          .Reason = toString(std::move(Fault)),
          .Violation = Screened.Rival.findViolation()};
}

} // namespace

Error improve(const CommandLine &Job, StringRef Version, const Options &Asked,
              bool &MayPass) {
  const CompileReport Report = replaceOutput(Job, Version, Asked, MayPass);
  const bool Loses = Report.IsWorthCompiling && !Report.TakesOurs;
  if (Loses && Asked.Force) {
    // A build tool would take the compiler's output for an up-to-date one.
    const StringRef Path = valueOf(Job, "-o");
    return joinErrors(createStringError(describe(Job) + ": " + Report.Reason),
                      sys::fs::is_regular_file(Path)
                          ? errorCodeToError(sys::fs::remove(Path))
                          : Error::success());
  }
  if (Asked.Listener)
    Asked.Listener(describe(Job), Report);
  else if (Loses || Report.Mends || (Report.TakesOurs && Asked.Verbose))
    note(Job, Report.describe());
  if (!Report.Violation.empty())
    note(Job, "warning: the verifier rejects the output: " + Report.Violation);
  if (Report.TakesOurs && any_of(Job, isSaveTempsFlag))
    note(Job, "the output has CoExec's code, but the saved assembly is the "
              "compiler's");
  return Error::success();
}

} // namespace coexec::launch
