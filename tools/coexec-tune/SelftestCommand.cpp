//===- SelftestCommand.cpp - coexec-tune selftest -------------------------===//

#include "Options.h"
#include "Selftest/Page.h"
#include "coexec/Analyze/Trace/Fit.h"
#include "coexec/Support/Text.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr int CheckFailedStatus = 2;
constexpr StringRef PageKind = "a self-test's page";

cl::opt<std::string> Directory(
    "output", cl::sub(commands().Selftest), cl::init("coexec-selftest"),
    cl::value_desc("directory"),
    cl::desc("For report.md and model.json (default: coexec-selftest)"));

/// A machine may list an integrated GPU that we have no model of first.
Device chooseDevice(const DeviceList &Found) {
  if (DeviceIndices.size() > 1)
    exitWithError("give one --device");
  const std::vector<Device> Devices = devicesFromOptions(Found);
  const auto Modelled =
      find_if(Devices, [](const Device &D) { return findGpu(D.Target); });
  if (Modelled == Devices.end())
    exitWithError("CoExec has no model of " + Devices.front().gpu() +
                  ", so there is nothing to test");
  return *Modelled;
}

std::string pagePath() { return Directory + "/report.md"; }

/// Before the tests, so that a wrong folder does not waste their minutes.
void createDirectory() {
  std::error_code Failure = sys::fs::create_directories(Directory);
  if (!Failure)
    Failure = sys::fs::access(Directory + "/.", sys::fs::AccessMode::Write);
  if (Failure)
    exitWithError(createFileError(Directory, Failure));
  checkOutput(pagePath(), PageKind, isSelftestPage);
}

void save(const SelftestResults &Results) {
  const std::string Page = pagePath(), Model = Directory + "/model.json";
  saveOutput(Page, selftestPage(Results), PageKind, isSelftestPage);
  outs() << "The page to attach to a report is " << printable(Page) << ".\n";
  if (!Results.Benchmarks.Fitted)
    return;
  orExit(saveFit(*Results.Benchmarks.Fitted, Model, "the self-test",
                 [&](StringRef Constant) {
                   return isCalibrated(Results.Benchmarks, Constant);
                 }));
  outs() << "The fitted model is " << printable(Model)
         << ", for --model and -coexec-model.\n";
}

} // namespace

int selftestCommand() {
  const TimingMethod Method = methodFromOptions();
  const DeviceList Found = findDevices();
  const Device Dev = chooseDevice(Found);
  const Gpu &G = *findGpu(Dev.Target);
  createDirectory();

  SelftestResults Results{G, Dev, Found.Runtime, Method};
  WorkerClient Worker(Dev.Index, gpuTimeout());
  errs() << "Running microbenchmarks on device " << Dev.Index << ", a "
         << G.Name << "\n";
  Results.Benchmarks = calibrate(G, Dev, Worker);
  Results.Kernels =
      runShippedKernels(G, Results.Benchmarks.Fitted, Method, Worker);

  printSelftest(Results, outs());
  save(Results);
  return Results.failedChecks() == 0 ? 0 : CheckFailedStatus;
}

} // namespace coexec::tune
