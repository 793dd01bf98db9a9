//===- GpuCommands.cpp - coexec-tune devices, replay and profile ----------===//

#include "Options.h"
#include "Views.h"
#include "coexec/Support/Files.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Installation.h"
#include "coexec/Tune/Worker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::tune {
namespace {

const cl::sub InProfile(commands().Profile);
cl::opt<std::string> Path(cl::Positional, cl::sub(commands().Replay), InProfile,
                          cl::Required, cl::desc("FILE"));
cl::opt<std::string>
    KernelName("kernel", InProfile, cl::value_desc("name"),
               cl::desc("As in the launch file (default: its first)"));
cl::opt<unsigned> SizeIndex("size", InProfile, cl::value_desc("index"),
                            cl::desc("Among the launch file's sizes, from 0"));
cl::opt<std::string>
    Directory("output", InProfile, cl::init("coexec-profile"),
              cl::value_desc("directory"),
              cl::desc("For rocprofv3's files (default: coexec-profile)"));
cl::list<std::string>
    ProfilerFlags("profiler-flag", InProfile,
                  cl::desc("For rocprofv3, instead of --kernel-trace"));

Expected<Device> oneDevice() {
  if (DeviceIndices.size() > 1)
    return createStringError("give one --device");
  Expected<std::vector<Device>> Devices = devicesAskedFor(findDevices());
  if (!Devices)
    return Devices.takeError();
  return Devices->front();
}

Expected<Job> jobToProfile(const Device &Where) {
  Expected<Method> How = methodAskedFor();
  if (!How)
    return How.takeError();
  Expected<Toolchain> Tools = toolchainAskedFor();
  if (!Tools)
    return Tools.takeError();
  auto Subjects = findSubjects({{Path}, Where.gpu().str(), ""});
  if (!Subjects)
    return Subjects.takeError();
  const auto Named = find_if(*Subjects, [](const Subject &S) {
    return S.Plan && (KernelName.empty() || S.Plan->Kernel == KernelName);
  });
  if (Named == Subjects->end())
    return createStringError("no launch file beside '" + Path +
                             "' describes the kernel " + KernelName);
  const std::vector<Size> &Sizes = Named->Plan->Sizes;
  if (SizeIndex >= Sizes.size())
    return createStringError("--size must be below " + Twine(Sizes.size()));
  if (CandidateNames.size() > 1)
    return createStringError("give one --candidate");
  Work W{*Named};
  if (Error E = Tools->recipeFor(W.What).moveInto(W.How))
    return std::move(E);
  return makeJob(*Tools, W, Sizes[SizeIndex],
                 CandidateNames.empty() ? PlainCoExec.str() : CandidateNames[0],
                 {Mode::Throughput, /*Cold=*/false, How->Rounds});
}

Expected<Reply> runUnderProfiler(const Job &J, const Device &Where) {
  const char *Rocm = std::getenv("ROCM_PATH");
  std::string Profiler = findProgram("rocprofv3");
  if (Profiler.empty())
    Profiler =
        findProgram(std::string(Rocm ? Rocm : "/opt/rocm") + "/bin/rocprofv3");
  if (Profiler.empty())
    return createStringError("rocprofv3 is not in PATH or under ROCM_PATH");
  SmallString<128> JobFile, ReplyFile;
  for (SmallString<128> *File : {&JobFile, &ReplyFile})
    if (const std::error_code Failure =
            sys::fs::createTemporaryFile("coexec-tune", "json", *File))
      return createFileError("a temporary file", Failure);
  const FileRemover JobRemover(JobFile), ReplyRemover(ReplyFile);
  if (Error E = writeFile(JobFile, J.serialize()))
    return std::move(E);
  // Before March 2026, regions were ignored unless markers were traced.
  CommandLine Words = {Profiler, "--selected-regions", "--marker-trace", "-d",
                       absolutePath(Directory)};
  append_range(Words, ProfilerFlags.empty() ? CommandLine{"--kernel-trace"}
                                            : CommandLine(ProfilerFlags));
  Words.insert(Words.end(), {"--", workerPath(), "profile", itostr(Where.Index),
                             JobFile.c_str(), ReplyFile.c_str()});
  if (Error E = outputOf(Words, "", std::chrono::hours(1)).takeError())
    return std::move(E);
  Expected<std::string> Answer = readFile(ReplyFile, MaxJobMebibytes);
  if (!Answer)
    return Answer.takeError();
  if (Answer->empty())
    return createStringError("rocprofv3 ended before the kernel had run");
  return Reply::parse(*Answer);
}

Error checkOutcome(const Reply &Answer) {
  if (Answer.End == Outcome::Ok)
    return Error::success();
  return createStringError(nameOf(Answer.End) + ": " + Answer.Detail);
}

} // namespace

Expected<int> devicesCommand() {
  const Inventory Found = findDevices();
  if (Found.Devices.empty()) {
    outs() << "No AMD GPU, so runs are modelled: "
           << printableLines(Found.Obstacle) << '\n';
    return 0;
  }
  Table T{{"Device", "Name", "Target", "CUs", "LDS", "PCI bus", "Runtime"}};
  for (const Device &D : Found.Devices)
    T.Rows.push_back({itostr(D.Index), D.Name, D.Target, itostr(D.ComputeUnits),
                      itostr(D.LdsBytes), D.PciBus, Found.Runtime});
  T.print(outs());
  return 0;
}

Expected<int> replayCommand() {
  Expected<std::string> Text = readFile(Path, MaxJobMebibytes);
  if (!Text)
    return Text.takeError();
  Expected<Job> J = Job::parse(*Text);
  if (!J)
    return createFileError(Path, J.takeError());
  Expected<Device> Where = oneDevice();
  if (!Where)
    return Where.takeError();
  const Reply Answer = Worker(Where->Index, gpuTimeout()).run(*J);
  if (Json)
    outs() << formatv("{0:2}\n", timingAsJson(Answer));
  if (Error E = checkOutcome(Answer))
    return std::move(E);
  if (Json)
    return 0;
  const Judgement Found = judge(Answer);
  outs() << printableLines("Measured on " + Where->kind() + ": " +
                           J->How.describe())
         << "\nstock: " << describe(medianOf(Answer.Baseline), 1) << " us, A/A "
         << describe(Found.Control, 3) << '\n';
  if (J->Candidate)
    outs() << printableLines(J->Candidate->Name) << ": "
           << describe(medianOf(Answer.Candidate), 1) << " us, speed-up "
           << describe(Found.Speedup, 3) << ", " << nameOf(Found.Is) << '\n';
  return 0;
}

Expected<int> profileCommand() {
  Expected<Device> Where = oneDevice();
  if (!Where)
    return Where.takeError();
  Expected<Job> J = jobToProfile(*Where);
  if (!J)
    return J.takeError();
  Expected<Reply> Answer = runUnderProfiler(*J, *Where);
  if (Error E = Answer ? checkOutcome(*Answer) : Answer.takeError())
    return std::move(E);
  outs() << "Measured under the profiler: "
         << describe(medianOf(Answer->Candidate), 1)
         << " us a launch. Its files are in " << printableLines(Directory)
         << ".\n";
  return 0;
}

} // namespace coexec::tune
