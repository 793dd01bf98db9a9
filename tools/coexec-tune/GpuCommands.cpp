//===- GpuCommands.cpp - coexec-tune devices and replay -------------------===//

#include "Options.h"
#include "Views/Views.h"
#include "coexec/Support/System/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Worker/Client.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

cl::opt<std::string> Path(cl::Positional, cl::sub(commands().Replay),
                          cl::Required, cl::desc("FILE"));

} // namespace

int devicesCommand() {
  const DeviceList Found = findDevices();
  if (Found.Devices.empty()) {
    outs() << "No AMD GPU, so runs are modelled: "
           << printableLines(Found.WhyEmpty) << '\n';
    return 0;
  }
  Table T{{"Device", "Name", "Target", "CUs", "LDS", "PCI bus", "Runtime"}};
  for (const Device &D : Found.Devices)
    T.Rows.push_back({itostr(D.Index), D.Name, D.Target, itostr(D.ComputeUnits),
                      itostr(D.LdsBytes), D.PciBus, Found.Runtime});
  T.print(outs());
  return 0;
}

int replayCommand() {
  Expected<Job> J = Job::parse(orExit(readFile(Path, MaxJobMebibytes)));
  if (!J)
    exitWithError(createFileError(Path, J.takeError()));
  const Device Dev = deviceFromOptions();
  const JobReply Reply = WorkerClient(Dev.Index, gpuTimeout()).run(*J);
  if (Json)
    outs() << formatv("{0:2}\n", timingAsJson(Reply));
  exitUnlessOk(Reply);
  if (Json)
    return 0;
  const TimingComparison Found = compareTimings(Reply);
  outs() << printableLines("Measured on " + Dev.kind() + ": " +
                           J->Timing.describe())
         << "\nstock: " << describe(medianOf(Reply.Baseline), 1) << " us, A/A "
         << describe(Found.Control, 3) << '\n';
  if (J->Candidate)
    outs() << printableLines(J->Candidate->Name) << ": "
           << describe(medianOf(Reply.Candidate), 1) << " us, speed-up "
           << describe(Found.Speedup, 3) << ", " << nameOf(Found.Change)
           << '\n';
  if (Reply.Uncompared)
    warn(*Reply.Uncompared);
  return 0;
}

} // namespace coexec::tune
