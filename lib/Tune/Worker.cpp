//===- Worker.cpp - Runs jobs where they can do no harm -------------------===//

#include "coexec/Tune/Worker.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Installation.h"

using namespace llvm;

namespace coexec::tune {
namespace {

/// For starting HIP, and for filling and comparing the largest buffers.
constexpr Seconds HostTimeout(600);
constexpr Seconds ProbeTimeout(120);
constexpr Seconds ExitTimeout(10);

Expected<Inventory> probe() {
  auto Child = ChildProcess::start({workerPath(), "devices"});
  if (!Child)
    return Child.takeError();
  std::string Line;
  if ((*Child)->channel().receive(Line, ProbeTimeout) ==
      LineChannel::Received::Line)
    return Inventory::parse(Line);
  return createStringError("HIP did not start: " +
                           (*Child)->finish(ExitTimeout).describeFailure());
}

} // namespace

Inventory findDevices() {
  Inventory Found;
  if (Error E = probe().moveInto(Found))
    Found.Obstacle = toString(std::move(E));
  return Found;
}

Reply Worker::run(const Job &J) {
  if (!Child)
    if (Error E = ChildProcess::start(
                      {workerPath(), "serve", std::to_string(DeviceIndex)})
                      .moveInto(Child))
      return {Outcome::NotRun, toString(std::move(E))};
  Reply Answer = exchange(J);
  if (Answer.End != Outcome::Ok)
    Child.reset();
  return Answer;
}

Reply Worker::exchange(const Job &J) {
  Child->channel().send(J.serialize()); // A failure shows below.
  bool Launched = false;
  std::string Line;
  do {
    const Seconds Limit = Line == GpuBusy ? Timeout : HostTimeout;
    Launched |= Line == GpuBusy;
    const LineChannel::Received Got = Child->channel().receive(Line, Limit);
    if (Got == LineChannel::Received::TimedOut)
      return {Launched ? Outcome::Hang : Outcome::NotRun,
              "no answer in " + formatNumber(Limit.count()) + " s"};
    if (Got == LineChannel::Received::Closed)
      return {Launched ? Outcome::Crash : Outcome::NotRun,
              "the worker was lost: " +
                  Child->finish(ExitTimeout).describeFailure()};
  } while (Line == GpuBusy || Line == GpuIdle);
  Expected<Reply> Answer = Reply::parse(Line);
  if (!Answer)
    return {Outcome::NotRun,
            "the worker's reply: " + toString(Answer.takeError())};
  return std::move(*Answer);
}

} // namespace coexec::tune
