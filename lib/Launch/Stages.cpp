//===- Stages.cpp - Runs the compiler's job, and keeps its IR -------------===//

#include "coexec/Launch/Stages.h"
#include "coexec/Launch/Jobs.h"
#include "coexec/Support/System/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr uint64_t MaxMessageMebibytes = 1024;

/// Both stages would write these files, so the second would lose the first's.
constexpr StringRef SideFileValued[] = {
    "-diagnostic-log-file", "-opt-record-file", "-serialize-diagnostic-file"};
constexpr StringRef SideFilePrefixes[] = {
    "-fembed-bitcode=", "-ftime-trace=", "-stats-file="};

/// The front end has done what these ask for.
constexpr StringRef FrontEndOnlyValued[] = {"-MT",
                                            "-MQ",
                                            "-dependency-file",
                                            "-header-include-file",
                                            "-include-pch",
                                            "-mlink-bitcode-file",
                                            "-mlink-builtin-bitcode"};

/// The back end writes these, and only the job that counts may.
constexpr StringRef BackEndFileValued[] = {"-split-dwarf-output",
                                           "-stack-usage-file"};

bool asksForSideFile(StringRef Flag) {
  return isSaveTempsFlag(Flag) || Flag.contains("-obj-path=") ||
         any_of(SideFilePrefixes,
                [&](StringRef Prefix) { return Flag.starts_with(Prefix); });
}

Expected<JobRun> compileInStages(const CommandLine &Job,
                                 const std::string &Directory) {
  const std::string Bitcode = Directory + "/optimised.bc";
  CommandLine FrontEnd = writingTo(Job, Bitcode);
  *find(FrontEnd, "-emit-obj") = "-emit-llvm-bc";
  // The order of a value's uses breaks ties in the back end.
  FrontEnd.emplace_back("-emit-llvm-uselists");
  Expected<JobRun> First = runWhole(FrontEnd, Directory);
  if (!First || First->Code != 0)
    return First;

  CommandLine BackEnd = withoutValued(Job, FrontEndOnlyValued);
  constexpr size_t InputWords = 3; // -x hip FILE
  BackEnd.resize(BackEnd.size() - InputWords);
  BackEnd.insert(BackEnd.end(), {"-disable-llvm-passes", "-x", "ir", Bitcode});
  Expected<JobRun> Second = runWhole(BackEnd, Directory);
  // Only with the source at hand can Clang show where a fault is.
  if (!Second || Second->Code != 0)
    return Second ? runWhole(Job, Directory) : std::move(Second);
  return JobRun{0,
                First->Messages + Second->Messages,
                Bitcode,
                {},
                withoutValued(BackEnd, BackEndFileValued)};
}

Expected<JobRun> linkInStages(const CommandLine &Job,
                              const std::string &Directory) {
  // lld names what it saves after its output, and puts it there.
  const std::string Linked = Directory + "/linked";
  const std::string Object = Directory + "/generated";
  CommandLine Saving = writingTo(Job, Linked);
  Saving.insert(Saving.end(), {"--save-temps=opt", "--lto-obj-path=" + Object});
  Expected<JobRun> Run = runWhole(Saving, Directory);
  if (!Run || Run->Code != 0)
    return Run;
  if (Error E = copyOutput(Linked, valueOf(Job, "-o")))
    return E;
  Run->Bitcode = Linked + ".0.4.opt.bc";
  // The optimiser does not run again, or its flags would seem the back end's.
  Run->BackEnd = withoutValued(Job, {"-o"});
  Run->BackEnd.erase(std::remove_if(std::next(Run->BackEnd.begin()),
                                    Run->BackEnd.end(), isLinkInput),
                     Run->BackEnd.end());
  Run->BackEnd.insert(Run->BackEnd.end(), {"--lto-newpm-passes=no-op-module",
                                           Run->Bitcode, "-o", Linked});
  // Each further partition has a number. One with no code is an empty file.
  for (unsigned Part = 0;; ++Part) {
    const std::string Path = Object + (Part == 0 ? "" : std::to_string(Part));
    uint64_t Bytes = 0;
    if (sys::fs::file_size(Path, Bytes))
      return Run;
    if (Bytes != 0)
      Run->Objects.push_back(Path);
  }
}

} // namespace

Expected<JobRun> runWhole(const CommandLine &Job,
                          const std::string &Directory) {
  const std::string Saved = Directory + "/messages";
  if (Error E = writeFile(Saved, ""))
    return E;
  std::string Failure;
  JobRun Run{sys::ExecuteAndWait(findProgram(Job.front()),
                                 to_vector_of<StringRef>(Job), std::nullopt,
                                 {std::nullopt, std::nullopt, Saved}, 0, 0,
                                 &Failure),
             ""};
  if (Error E = readFile(Saved, MaxMessageMebibytes).moveInto(Run.Messages))
    return E;
  if (Run.Code < 0) {
    Run.Code = 1;
    Run.Messages +=
        "coexec-cc: error: '" + Job.front() + "' failed: " + Failure + "\n";
  }
  return Run;
}

bool hasSideFiles(const CommandLine &Job) {
  return any_of(Job, [](StringRef Flag) {
    return is_contained(SideFileValued, Flag) || asksForSideFile(Flag);
  });
}

Expected<JobRun> runInStages(const CommandLine &Job,
                             const std::string &Directory) {
  return isDeviceLink(Job) ? linkInStages(Job, Directory)
                           : compileInStages(Job, Directory);
}

Expected<JobRun> repeatInStages(CommandLine Job, const std::string &Directory) {
  erase_if(Job, asksForSideFile);
  for (const ArrayRef<StringRef> Flags :
       {ArrayRef(SideFileValued), ArrayRef(BackEndFileValued)})
    Job = withoutValued(Job, Flags);
  return runInStages(writingTo(Job, Directory + "/repeated"), Directory);
}

} // namespace coexec::launch
