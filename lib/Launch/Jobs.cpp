//===- Jobs.cpp - What a Clang driver would run ---------------------------===//

#include "coexec/Launch/Jobs.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Triples.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace coexec::launch {
namespace {

constexpr StringRef LinkGpuFlag = "-plugin-opt=mcpu=";

/// Reads up to the end of the line. An argument may hold a line break.
CommandLine takeJob(StringRef &Text) {
  CommandLine Job;
  while (Text.consume_front(" \"")) {
    std::string &Argument = Job.emplace_back();
    while (!Text.empty() && !Text.consume_front("\"")) {
      Text.consume_front("\\");
      Argument += Text.take_front();
      Text = Text.substr(1);
    }
  }
  return Job;
}

bool isDeviceJob(const CommandLine &Job, StringRef Tool) {
  return isAmdGpuTriple(valueOf(Job, "-triple")) && is_contained(Job, Tool);
}

} // namespace

DriverPlan readDriverPlan(StringRef Printed) {
  DriverPlan Plan;
  while (!Printed.empty()) {
    if (Printed.starts_with(" \""))
      Plan.Jobs.push_back(takeJob(Printed));
    const auto [Line, Rest] = Printed.split('\n');
    if (Plan.Version.empty() && Line.contains("clang version "))
      Plan.Version = Line;
    else if (Line.contains("warning: ") || Line.contains("note: "))
      Plan.Warnings += (Line + "\n").str();
    Printed = Rest;
  }
  return Plan;
}

bool isDeviceCompile(const CommandLine &Job) {
  return isDeviceJob(Job, "-cc1") && is_contained(Job, "-emit-obj");
}

std::optional<CommandLine> compileEndedBy(const CommandLine &Job,
                                          const DriverPlan &Plan) {
  if (isDeviceCompile(Job))
    return Job;
  if (!isDeviceJob(Job, "-cc1as"))
    return std::nullopt;
  for (CommandLine Compile : Plan.Jobs)
    if (const auto Action = find(Compile, "-S");
        Action != Compile.end() && valueOf(Compile, "-o") == Job.back()) {
      *Action = "-emit-obj";
      return writingTo(std::move(Compile), valueOf(Job, "-o"));
    }
  return std::nullopt;
}

bool isLinkerWrapper(const CommandLine &Job) {
  return !Job.empty() &&
         sys::path::filename(Job.front()).contains("clang-linker-wrapper");
}

bool isDeviceLink(const CommandLine &Job) {
  return suffixOf(Job, LinkGpuFlag).starts_with("gfx") &&
         !valueOf(Job, "-o").empty();
}

bool isLinkInput(StringRef Word) {
  file_magic Kind;
  return !Word.starts_with('-') && !identify_magic(Word, Kind) &&
         Kind != file_magic::unknown;
}

StringRef gpuOf(const CommandLine &Job) {
  return isDeviceLink(Job) ? suffixOf(Job, LinkGpuFlag).split(':').first
                           : valueOf(Job, "-target-cpu");
}

std::string describe(const CommandLine &Job) {
  const StringRef Subject =
      isDeviceLink(Job) ? "the link" : valueOf(Job, "-main-file-name");
  return (Subject + " for " + gpuOf(Job)).str();
}

bool isSaveTempsFlag(StringRef Flag) {
  Flag.consume_front("-plugin-opt=");
  return Flag == "save-temps" ||
         (Flag.starts_with('-') &&
          Flag.ltrim('-').split('=').first == "save-temps");
}

CommandLine writingTo(CommandLine Job, StringRef Path) {
  *std::find(Job.rbegin(), Job.rend(), "-o").base() = Path;
  return Job;
}

CommandLine withoutValued(const CommandLine &Job, ArrayRef<StringRef> Flags) {
  CommandLine Kept;
  for (size_t At = 0; At < Job.size(); ++At)
    if (is_contained(Flags, Job[At]))
      ++At;
    else
      Kept.push_back(Job[At]);
  return Kept;
}

Error copyOutput(StringRef From, StringRef To) {
  Expected<std::string> Bytes = readFile(From, MaxBinaryBytes >> 20);
  return Bytes ? writeFile(To, *Bytes) : Bytes.takeError();
}

} // namespace coexec::launch
