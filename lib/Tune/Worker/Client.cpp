//===- Client.cpp - Runs jobs in a worker process -------------------------===//

#include "coexec/Tune/Worker/Client.h"
#include "coexec/Support/System/Files.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// For starting HIP, and for filling and comparing the largest buffers.
constexpr Seconds HostTimeout(600);
/// For starting HIP alone.
constexpr Seconds ProbeTimeout(120);
/// For a worker that has closed its channel, and so is already exiting.
constexpr Seconds ExitTimeout(10);

Expected<DeviceList> probe() {
  auto Child = ChildProcess::start({workerPath(), "devices"});
  if (!Child)
    return Child.takeError();
  std::string Line;
  if ((*Child)->channel().receive(Line, ProbeTimeout) ==
      LineChannel::Received::Line)
    return decodeJsonText<DeviceList>(Line, "devices");
  return createStringError("HIP did not start: " +
                           (*Child)->finish(ExitTimeout).describeFailure());
}

} // namespace

std::string workerPath() {
  return pathFrom(programPath(), "coexec-tune-worker");
}

DeviceList findDevices() {
  DeviceList Found;
  if (Error E = probe().moveInto(Found))
    Found.WhyEmpty = toString(std::move(E));
  return Found;
}

JobReply WorkerClient::run(const Job &J) {
  // Linux lays each process out at random, so a range of addresses that one has
  // in use is mostly free in the next.
  constexpr unsigned Attempts = 4;
  JobReply Reply = runOnce(J);
  for (unsigned Attempt = 1;
       Attempt < Attempts && Reply.Detail.starts_with(AddressesTaken);
       ++Attempt)
    Reply = runOnce(J);
  return Reply;
}

JobReply WorkerClient::runOnce(const Job &J) {
  if (!Child)
    if (Error E = ChildProcess::start(
                      {workerPath(), "serve", std::to_string(DeviceIndex)})
                      .moveInto(Child))
      return {JobStatus::NotRun, toString(std::move(E))};
  JobReply Reply = exchange(J);
  if (Reply.Status != JobStatus::Ok)
    Child.reset();
  return Reply;
}

JobReply WorkerClient::exchange(const Job &J) {
  Child->channel().send(J.serialize()); // If it fails, receive() will too.
  bool Launched = false;
  std::string Line;
  do {
    const Seconds Limit = Line == GpuBusy ? Timeout : HostTimeout;
    Launched |= Line == GpuBusy;
    const LineChannel::Received Got = Child->channel().receive(Line, Limit);
    if (Got == LineChannel::Received::TimedOut)
      return {Launched ? JobStatus::Hang : JobStatus::NotRun,
              "no answer in " + formatNumber(Limit.count()) + " s"};
    if (Got == LineChannel::Received::Closed)
      return {Launched ? JobStatus::Crash : JobStatus::NotRun,
              "the worker was lost: " +
                  Child->finish(ExitTimeout).describeFailure()};
  } while (Line == GpuBusy || Line == GpuIdle);
  Expected<JobReply> Reply = decodeJsonText<JobReply>(Line, "reply");
  if (!Reply)
    return {JobStatus::NotRun,
            "the worker's reply: " + toString(Reply.takeError())};
  return std::move(*Reply);
}

} // namespace coexec::tune
