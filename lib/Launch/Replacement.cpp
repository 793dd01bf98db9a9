//===- Replacement.cpp - Our code in place of one job's -------------------===//

#include "coexec/Launch/Replacement.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/Judge.h"
#include "coexec/Launch/Producers.h"
#include "coexec/Launch/Selection.h"
#include "coexec/Object/CodeObject.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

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

/// What the user has singled out, and what is known of the launches.
struct Selection {
  Winners Tuned = Winners::None;
  bool IsMarked = false;
  StatedLaunch Launched;
};

/// Runs \p Job up to the back end, and adds the limits that \p Theirs sets.
Expected<Selection> writeBitcode(const CommandLine &Job, StringRef Theirs,
                                 const Options &Asked, const TunedFile &File,
                                 StringRef Path,
                                 std::vector<std::string> &Warnings) {
  Expected<TargetId> Target = targetOfCodeObject(Theirs);
  if (!Target)
    return Target.takeError();
  Target->Processor = gpuOf(Job);
  if (Error E = runQuietly(writingTo(stoppingAtBitcode(Job), Path)))
    return E;
  LLVMContext Context;
  SMDiagnostic Fault;
  const std::unique_ptr<Module> M = parseIRFile(Path, Fault, Context);
  if (!M)
    return createStringError("its bitcode is unreadable: " +
                             Fault.getMessage());
  if (Error E = holdToLimitsOf(Theirs, Asked.Settings, *M))
    return E;
  std::string Bitcode;
  raw_string_ostream Out(Bitcode);
  // The back end's code depends on the order of each value's uses.
  WriteBitcodeToFile(*M, Out, /*ShouldPreserveUseListOrder=*/true);
  if (Error E = writeFile(Path, Bitcode))
    return E;
  return Selection{winnersIn(*M, *Target, File, Asked.Settings, Warnings),
                   hasMarks(*M), launchOf(*M, Asked.Settings)};
}

/// Its Output is what the job would write, and its Errors are our diagnostics.
Expected<ProcessResult> generate(const BackEndJob &Ours,
                                 const std::string &Bitcode, StringRef Version,
                                 const Options &Asked) {
  CommandLine Command = {pathFrom(programPath(), "coexec-llc"), Bitcode,
                         "-filetype=obj", "-o", "-"};
  append_range(Command, Ours.Flags);
  append_range(Command, producerFlags(Version, Asked.AllowForks));
  // The last strategy prevails. One that the compiler was given is the one to
  // beat.
  if (!Asked.OptIn)
    Command.emplace_back("-amdgpu-sched-strategy=coexec");
  if (Asked.Verbose)
    Command.emplace_back("-pass-remarks=coexec");
  append_range(Command, Asked.Settings);
  Expected<ProcessResult> Run = runCommand(Command, "", Forever);
  if (Run && !Run->succeeded())
    return createStringError("coexec-llc failed: " + Run->describeFailure());
  if (Run && !Ours.Link.empty())
    if (Error E = link(Ours.Link, Run->Output).moveInto(Run->Output))
      return E;
  return Run;
}

/// Why our code is taken, by a verdict that has no objection.
std::string justify(const ObjectVerdict &Verdict, Winners Tuned,
                    const Options &Asked) {
  if (!Verdict.Mended.empty())
    return "since the verifier rejects the compiler's: " + Verdict.Mended +
           (Verdict.Cost.empty() ? "" : "; the cost is that " + Verdict.Cost);
  if (Asked.Force || Tuned == Winners::All)
    return Asked.Force ? "as --force asks" : "which won in the tuner";
  return "for " + describeGain(Verdict.Gain.value_or(1));
}

void warnOfViolation(const CommandLine &Job, StringRef Violation) {
  if (!Violation.empty())
    note(Job, "warning: the verifier rejects the output: " + Violation);
}

/// Whether our back end could make \p Theirs faster, or mend it.
Expected<bool> hasRoomToImprove(StringRef Theirs) {
  Expected<bool> HasMatrixWork = hasMatrixWork(Theirs);
  if (!HasMatrixWork || *HasMatrixWork)
    return HasMatrixWork;
  return !findViolation(Theirs).empty();
}

/// As far as the compiler's output tells, before its IR is known.
Expected<bool> mayBeWorthCompiling(StringRef Theirs, StringRef Gpu,
                                   const TunedFile &File,
                                   const Options &Asked) {
  if (Asked.Force) {
    Expected<std::vector<KernelMetadata>> Kernels = readKernelMetadata(Theirs);
    return Kernels ? Expected<bool>(!Kernels->empty()) : Kernels.takeError();
  }
  Expected<bool> IsListed = listsKernelOf(File, Theirs, Gpu);
  return !IsListed || *IsListed ? std::move(IsListed)
                                : hasRoomToImprove(Theirs);
}

Expected<bool> isWorthCompiling(StringRef Theirs, const Selection &Chosen,
                                const Options &Asked) {
  const Winners Tuned = Chosen.Tuned;
  if (Chosen.IsMarked || Tuned == Winners::Some || Tuned == Winners::All)
    return true;
  // That stock won in the tuner is no reason to ship a violation.
  if (Tuned != Winners::None && !findViolation(Theirs).empty())
    return true;
  if (Asked.Force)
    return !Asked.OptIn || Tuned == Winners::AllStock;
  if (Asked.OptIn || Tuned == Winners::AllStock)
    return false;
  return hasRoomToImprove(Theirs);
}

/// Fails with the reason for which the compiler's code stays. \p Warnings gets
/// those about the tuned file, unless our back end's own were shown.
Error replaceOutput(const CommandLine &Job, StringRef Version,
                    const Options &Asked, std::vector<std::string> &Warnings) {
  const StringRef Path = valueOf(Job, "-o");
  std::string Theirs;
  if (Error E = readObject(Path).moveInto(Theirs))
    return E;
  TunedFile File;
  if (Error E = readTunedFile(Asked.Settings).moveInto(File))
    return E;
  Warnings = File.Unusable;
  if (Expected<bool> Worth =
          mayBeWorthCompiling(Theirs, gpuOf(Job), File, Asked);
      !Worth || !*Worth)
    return Worth.takeError();
  if (Error E = checkProducer(Version, Asked.AllowForks, gpuOf(Job)))
    return E;
  Expected<BackEndJob> Translated = translateJob(Job);
  if (!Translated)
    return Translated.takeError();
  TemporaryFile Bitcode;
  if (Error E = Bitcode.create("bc"))
    return E;
  Selection Chosen;
  if (Error E = writeBitcode(Job, Theirs, Asked, File, Bitcode.path(), Warnings)
                    .moveInto(Chosen))
    return E;
  if (Expected<bool> Worth = isWorthCompiling(Theirs, Chosen, Asked);
      !Worth || !*Worth) {
    if (Worth)
      warnOfViolation(Job, findViolation(Theirs));
    return Worth.takeError();
  }
  Expected<ProcessResult> Ours =
      generate(*Translated, Bitcode.path(), Version, Asked);
  if (!Ours)
    return Ours.takeError();
  Expected<ObjectVerdict> Verdict =
      Asked.Force || Chosen.Tuned == Winners::All
          ? judgeSafety(Ours->Output, Theirs)
          : judge(Ours->Output, Theirs, Chosen.Launched);
  if (!Verdict)
    return Verdict.takeError();
  if (!Verdict->Objection.empty())
    return createStringError(Verdict->Objection);
  if (Error E = writeFile(Path, Ours->Output))
    return E;
  errs() << Ours->Errors;
  Warnings.clear();
  if (Asked.Verbose || !Verdict->Mended.empty())
    note(Job, "took CoExec's code, " + justify(*Verdict, Chosen.Tuned, Asked));
  warnOfViolation(Job, Verdict->Violation);
  if (any_of(Job, isSaveTempsFlag))
    note(Job, "the output has CoExec's code, but the saved assembly is the "
              "compiler's");
  return Error::success();
}

} // namespace

Error improve(const CommandLine &Job, StringRef Version, const Options &Asked,
              function_ref<void(StringRef Reason)> OnKept) {
  std::vector<std::string> Warnings;
  Error Fault = replaceOutput(Job, Version, Asked, Warnings);
  for (const std::string &Warning : Warnings)
    note(Job, Warning);
  if (!Fault)
    return Error::success();
  const std::string Reason = toString(std::move(Fault));
  const StringRef Path = valueOf(Job, "-o");
  if (!Asked.Force) {
    note(Job, "kept the compiler's code: " + Reason);
    if (OnKept)
      OnKept(Reason);
    if (const auto Kept = expectedToOptional(readObject(Path)))
      warnOfViolation(Job, findViolation(*Kept));
    return Error::success();
  }
  // A build tool would take the compiler's output for an up-to-date one.
  const std::error_code Failure = sys::fs::is_regular_file(Path)
                                      ? sys::fs::remove(Path)
                                      : std::error_code();
  return joinErrors(createStringError(describe(Job) + ": " + Reason),
                    errorCodeToError(Failure));
}

} // namespace coexec::launch
