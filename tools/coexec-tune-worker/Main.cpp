//===- Main.cpp - The only process that touches a GPU ---------------------===//
//
// It is a program of its own, free of libLLVM, because HIP brings another LLVM
// into the process and the two would share symbols.
//
//===----------------------------------------------------------------------===//

#include "coexec/Support/System/Files.h"
#include "coexec/Support/System/Process.h"
#include "coexec/Tune/Worker/Experiment.h"
#include <sys/resource.h>

using namespace coexec;
using namespace coexec::tune;
using namespace llvm;

namespace {

constexpr StringRef Usage =
    "coexec-tune starts this program, as one of:\n"
    "  coexec-tune-worker devices\n"
    "  coexec-tune-worker serve DEVICE\n"
    "  coexec-tune-worker profile DEVICE JOB-FILE REPLY-FILE\n";

Error listDevices(DeviceList &Found) {
  Expected<HipRuntime> Hip = HipRuntime::load();
  if (!Hip)
    return Hip.takeError();
  Error Failure = Hip->devices().moveInto(Found.Devices);
  Found.Runtime = Hip->version();
  return Failure;
}

JobReply handleRequest(StringRef Request, int DeviceIndex, Procedure Steps,
                       const BusySignal &Signal) {
  static std::optional<HipRuntime> Hip;
  Job J;
  Error Failure = Job::parse(Request).moveInto(J);
  if (!Failure && !Hip)
    Failure = HipRuntime::load().moveInto(Hip);
  if (Failure)
    return {JobStatus::NotRun, toString(std::move(Failure))};
  return runJob(*Hip, DeviceIndex, J, Signal, Steps);
}

void serve(int DeviceIndex) {
  LineChannel Parent;
  const auto Signal = [&](bool Busy) { Parent.send(Busy ? GpuBusy : GpuIdle); };
  std::string Request;
  while (Parent.receive(Request, Forever) == LineChannel::Received::Line) {
    const JobReply Reply =
        handleRequest(Request, DeviceIndex, Procedure::Compare, Signal);
    Parent.send(toJsonText(Reply));
    if (Reply.Status != JobStatus::Ok)
      std::_Exit(0); // HIP's own clean-up may hang now.
  }
}

/// Uses files, since a profiler need not pass our channel on.
void profile(int DeviceIndex, StringRef JobFile, StringRef ReplyFile) {
  const ExitOnError Exit("coexec-tune-worker: error: ");
  const JobReply Reply =
      handleRequest(Exit(readFile(JobFile, MaxJobMebibytes)), DeviceIndex,
                    Procedure::Profile, [](bool) {});
  Exit(writeFile(ReplyFile, toJsonText(Reply)));
}

} // namespace

int main(int Count, char **Arguments) {
  // Faults are expected here, and a GPU's core dump takes gigabytes.
  setenv("HSA_DISABLE_COREDUMP_ON_EXCEPTION", "1", /*overwrite=*/0);
  const rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);

  const std::vector<StringRef> Args(Arguments + 1, Arguments + Count);
  int DeviceIndex = 0;
  const bool HasDevice = Count > 2 && !Args[1].getAsInteger(10, DeviceIndex);
  if (Count == 2 && Args[0] == "devices") {
    DeviceList Found;
    Found.WhyEmpty = toString(listDevices(Found));
    LineChannel().send(toJsonText(Found));
  } else if (Count == 3 && HasDevice && Args[0] == "serve") {
    serve(DeviceIndex);
  } else if (Count == 5 && HasDevice && Args[0] == "profile") {
    profile(DeviceIndex, Args[2], Args[3]);
  } else {
    errs() << Usage;
    return 1;
  }
}
