//===- Replacement.cpp - Our code in place of one job's -------------------===//

#include "coexec/Launch/Replacement.h"
#include "coexec/Compile/Producers.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Launch/BackEndFlags.h"
#include "coexec/Launch/Handover.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Launch/ResourceRemarks.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::launch {
namespace {

class Replacement {
public:
  Replacement(const DeviceJob &Job, const Options &Asked, std::string Directory)
      : Job(Job), Asked(Asked), Directory(std::move(Directory)),
        Output(valueOf(Job.Command, "-o")) {}

  Expected<int> run(bool &MayPass) {
    std::string Obstacle = toString(
        checkProducer(Job.Version, Asked.AllowForks, gpuOf(Job.Command)));
    if (Obstacle.empty())
      Obstacle = toString(translateJob(Job.Command).moveInto(Ours));
    const bool Stages =
        Obstacle.empty() && !hasSideFiles(Job.Command) && !isStream(Output);
    if (!Job.HasRun)
      if (Error E = (Stages ? runInStages : runWhole)(Job.Command, Directory)
                        .moveInto(Theirs))
        return E;
    CompileReport Report;
    if (Theirs.Code == 0)
      Report = replaceOutput(Obstacle, MayPass);
    errs() << mergeResourceRemarks(Theirs.Messages, OurMessages, Report);
    if (Error E = Theirs.Code == 0 ? conclude(Report) : Error::success())
      return E;
    return Theirs.Code;
  }

private:
  Expected<CompileReport> competeFor(std::vector<std::string> Kernels) {
    JobRun Kept = Theirs;
    if (Kept.Bitcode.empty())
      if (Error E = repeatInStages(Job.Command, Directory).moveInto(Kept))
        return E;
    if (Kept.Bitcode.empty())
      return createStringError("the compiler cannot keep its IR: " +
                               StringRef(Kept.Messages).split('\n').first);
    const bool IsLink = isDeviceLink(Job.Command);
    Entry Rival{Kept.Bitcode,
                Directory + "/contested",
                {},
                Job.Version,
                std::move(Kernels)};
    if (Error E = findOurFlags(Ours, Kept, Directory).moveInto(Rival.Flags))
      return E;
    if (Error E = makeBitcodeReadable(Rival.Bitcode, Job.Command))
      return E;
    // The output changes only once all has gone well.
    if (Error E = IsLink ? joinObjects(Kept.Objects, Rival.Object, Job.Command)
                         : copyOutput(Output, Rival.Object))
      return E;
    Expected<CompileReport> Report = compete(Rival, Asked, OurMessages);
    if (!Report || !Report->TakesOurs)
      return Report;
    const std::string Winner = IsLink ? Directory + "/relinked" : Rival.Object;
    if (IsLink) {
      Ours.Link.insert(Ours.Link.end(), {Rival.Object, "-o", Winner});
      if (Error E = outputOf(Ours.Link, "", Forever).takeError())
        return E;
    }
    if (Error E = copyOutput(Winner, Output))
      return E;
    return Report;
  }

  /// Where ours cannot be made, the report has that as its reason.
  CompileReport replaceOutput(const std::string &Obstacle, bool &MayPass) {
    std::string Code;
    Screening Screened;
    CompileReport Report;
    Error Fault = sys::fs::is_regular_file(Output)
                      ? readFile(Output, MaxBinaryBytes >> 20).moveInto(Code)
                      : createStringError("the output is not a file");
    if (!Fault)
      Fault = screen(Code, gpuOf(Job.Command), Asked.Tuned, Asked.Force)
                  .moveInto(Screened);
    Report.Reason = Screened.Obstacle;
    if (!Fault && Screened.Obstacle.empty())
      Fault = Obstacle.empty() ? competeFor(Screened.Kernels).moveInto(Report)
                               : createStringError(Obstacle);
    if (!Fault)
      return Report;
    MayPass |= mayPass(Fault);
    return {.IsWorthCompiling = true,
            .Reason = toString(std::move(Fault)),
            .Violation = Screened.Rival.findViolation()};
  }

  void note(const Twine &Message) const {
    errs() << "coexec-cc: " << describe(Job.Command) << ": " << Message << '\n';
  }

  Error conclude(const CompileReport &Report) const {
    const bool Loses = Report.IsWorthCompiling && !Report.TakesOurs;
    if (Loses && Asked.Force)
      // A build tool would take the compiler's output for an up-to-date one.
      return joinErrors(
          createStringError(describe(Job.Command) + ": " + Report.Reason),
          sys::fs::is_regular_file(Output)
              ? errorCodeToError(sys::fs::remove(Output))
              : Error::success());
    if (Asked.Listener) {
      Asked.Listener(describe(Job.Command), Report);
    } else {
      if (Loses || Report.Mends || (Report.TakesOurs && Asked.Verbose))
        note(Report.describe());
      for (const KernelOutcome &K : Report.Kernels)
        if (Report.Kernels.size() > 1 &&
            (Asked.Verbose || (Report.TakesOurs && K.Judged.IsUnsafe)))
          note("'" + K.Name + "' " + K.describe());
    }
    if (!Report.Violation.empty())
      note("warning: the verifier rejects the output: " + Report.Violation);
    if (Report.TakesOurs && any_of(Job.Command, isSaveTempsFlag))
      note("the output has CoExec's code, but the saved assembly is the "
           "compiler's");
    return Error::success();
  }

  const DeviceJob &Job;
  const Options &Asked;
  const std::string Directory;
  const std::string Output;
  BackEndJob Ours;
  JobRun Theirs;
  std::string OurMessages;
};

} // namespace

Expected<int> runAndImprove(const DeviceJob &Job, const Options &Asked,
                            bool &MayPass) {
  // A generator that is missing or killed is reported where it is needed.
  Error Wrong = checkFlags(Asked.Settings);
  if (Wrong && !mayPass(Wrong))
    return Wrong;
  consumeError(std::move(Wrong));
  SmallString<128> Directory;
  if (const std::error_code Failure =
          sys::fs::createUniqueDirectory(Job.Scratch + "/job", Directory))
    return createFileError(Job.Scratch, Failure);
  return Replacement(Job, Asked, std::string(Directory)).run(MayPass);
}

} // namespace coexec::launch
