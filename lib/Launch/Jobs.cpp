//===- Jobs.cpp - What a Clang driver would run ---------------------------===//

#include "coexec/Launch/Jobs.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec::launch {
namespace {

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

StringRef valueOf(const CommandLine &Job, StringRef Flag) {
  const auto Last = std::find(Job.rbegin(), Job.rend(), Flag);
  return Last == Job.rend() || Last == Job.rbegin() ? StringRef()
                                                    : *Last.base();
}

bool isDeviceCompile(const CommandLine &Job) {
  return valueOf(Job, "-triple").starts_with("amdgcn") &&
         is_contained(Job, "-cc1") && is_contained(Job, "-emit-obj");
}

bool isDeviceLink(const CommandLine &Job) {
  return valueOf(Job, "-m") == "elf64_amdgpu" && !valueOf(Job, "-o").empty();
}

std::string describe(const CommandLine &Job) {
  for (StringRef Flag : Job)
    if (Flag.consume_front("-plugin-opt=mcpu="))
      return ("the link for " + Flag).str();
  return (valueOf(Job, "-main-file-name") + " for " +
          valueOf(Job, "-target-cpu"))
      .str();
}

CommandLine writingTo(CommandLine Job, StringRef Path) {
  *std::find(Job.rbegin(), Job.rend(), "-o").base() = Path;
  return Job;
}

CommandLine stoppingAtBitcode(CommandLine Job) {
  if (isDeviceLink(Job)) {
    // Each partition would overwrite the one before.
    Job.insert(Job.end(), {"--lto-emit-llvm", "--lto-partitions=1"});
    return Job;
  }
  *find(Job, "-emit-obj") = "-emit-llvm-bc";
  // The order of a value's uses breaks ties in the back end.
  Job.emplace_back("-emit-llvm-uselists");
  return Job;
}

} // namespace coexec::launch
