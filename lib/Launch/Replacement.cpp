//===- Replacement.cpp - Our code in place of one job's -------------------===//

#include "coexec/Launch/Replacement.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Judge.h"
#include "coexec/Launch/Producers.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::launch {
namespace {

void note(const CommandLine &Job, const Twine &Message) {
  errs() << "coexec-cc: " << describe(Job) << ": " << Message << '\n';
}

Error runQuietly(const CommandLine &Job) {
  return outputOf(Job, "", Forever).takeError();
}

Expected<std::string> readObject(StringRef Path) {
  if (!sys::fs::is_regular_file(Path))
    return createStringError("the output is not a file");
  return readFile(Path, MaxBinaryBytes >> 20);
}

Expected<std::string> link(CommandLine Job, StringRef Object) {
  TemporaryFile Input;
  TemporaryFile Output;
  if (Error E = joinErrors(Input.create("o"), Output.create("hsaco")))
    return E;
  if (Error E = writeFile(Input.path(), Object))
    return E;
  Job.push_back(Input.path());
  if (Error E = runQuietly(writingTo(std::move(Job), Output.path())))
    return E;
  return readObject(Output.path());
}

/// Its Output is what \p Job would write, and its Errors are our diagnostics.
Expected<ProcessResult> generate(const CommandLine &Job, const Options &Asked) {
  Expected<BackEndJob> Ours = translateJob(Job);
  if (!Ours)
    return Ours.takeError();
  TemporaryFile Bitcode;
  if (Error E = Bitcode.create("bc"))
    return E;
  if (Error E = runQuietly(writingTo(stoppingAtBitcode(Job), Bitcode.path())))
    return E;
  if (Error E = checkAttributes(Bitcode.path()))
    return E;

  CommandLine Command = {pathFrom(programPath(), "coexec-llc"), Bitcode.path(),
                         "-filetype=obj", "-o", "-"};
  append_range(Command, Ours->Flags);
  append_range(Command, Asked.Settings);
  // The last strategy prevails. One that the user chose is the one to beat.
  Command.emplace_back("-amdgpu-sched-strategy=coexec");
  if (Asked.Verbose)
    Command.emplace_back("-pass-remarks=coexec");
  Expected<ProcessResult> Run = runCommand(Command, "", Forever);
  if (Run && !Run->succeeded())
    return createStringError("coexec-llc failed: " + Run->describeFailure());
  if (Run && !Ours->Link.empty())
    if (Error E = link(Ours->Link, Run->Output).moveInto(Run->Output))
      return E;
  return Run;
}

/// Fails with the reason for which the compiler's code stays.
Error replaceOutput(const CommandLine &Job, StringRef Version,
                    const Options &Asked) {
  const StringRef Path = valueOf(Job, "-o");
  Expected<std::string> Theirs = readObject(Path);
  if (!Theirs)
    return Theirs.takeError();
  if (Expected<bool> MayGain = hasMatrixWork(*Theirs); !MayGain || !*MayGain)
    return MayGain.takeError();
  if (Error E = checkProducer(Version, Asked.AllowForks))
    return E;
  Expected<ProcessResult> Ours = generate(Job, Asked);
  if (!Ours)
    return Ours.takeError();
  Expected<double> Gain = judge(Ours->Output, *Theirs);
  if (!Gain)
    return Gain.takeError();
  if (Error E = writeFile(Path, Ours->Output))
    return E;
  errs() << Ours->Errors;
  if (Asked.Verbose)
    note(Job, formatv("took CoExec's code, for a modelled gain of up to {0:F2}",
                      *Gain));
  return Error::success();
}

} // namespace

void improve(const CommandLine &Job, StringRef Version, const Options &Asked) {
  if (Error Reason = replaceOutput(Job, Version, Asked))
    note(Job, "kept the compiler's code: " + toString(std::move(Reason)));
}

} // namespace coexec::launch
