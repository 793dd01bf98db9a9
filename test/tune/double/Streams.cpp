//===- Streams.cpp - The double's streams, events and graphs --------------===//

#include "Double.h"
#include <deque>

using namespace coexec::hipdouble;

// These are HIP's names.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipGraph {
  std::vector<Work> Nodes;
  bool IsSpoiled = false;
};
struct hipGraphExec : ihipGraph {};

struct ihipStream_t {
  /// Such streams share the null stream's queue, which is one of the orders
  /// that HIP allows.
  bool IsBlocking = false;
  std::deque<Work> Queue;
  std::unique_ptr<ihipGraph> Capture;
};

struct ihipEvent_t {
  struct Mark {
    double At = 0;
    hipStream_t PendingOn = nullptr;
  };
  std::shared_ptr<Mark> Last = std::make_shared<Mark>();
};
// NOLINTEND(readability-identifier-naming)

namespace {

/// They are never freed, since a destroyed stream still finishes its work.
std::deque<ihipStream_t> &streams() {
  return immortal<std::deque<ihipStream_t>>();
}

hipStream_t resolve(hipStream_t Stream) {
  static hipStream_t Null = &streams().emplace_back();
  thread_local hipStream_t Own = nullptr;
  if (Stream != hipStreamPerThread)
    return Stream ? Stream : Null;
  return Own ? Own : Own = &streams().emplace_back();
}

hipStream_t queueOf(hipStream_t Stream) {
  return resolve(resolve(Stream)->IsBlocking ? nullptr : Stream);
}

/// Returns whether the queue is then empty.
bool advance(hipStream_t Stream) {
  std::deque<Work> &Queue = queueOf(Stream)->Queue;
  while (!Queue.empty() && Queue.front()())
    Queue.pop_front();
  return Queue.empty();
}

thread_local hipStreamCaptureMode CaptureMode = hipStreamCaptureModeGlobal;

hipError_t waitUntil(llvm::function_ref<bool()> IsDone) {
  bool IsCapturing = false;
  for (const ihipStream_t &S : streams())
    if (S.Capture && CaptureMode != hipStreamCaptureModeRelaxed)
      IsCapturing = S.Capture->IsSpoiled = true;
  if (IsCapturing)
    return hipErrorStreamCaptureUnsupported;
  while (!IsDone())
    sleepUnlocked();
  return hipSuccess;
}

bool hasHappened(const ihipEvent_t::Mark &M) {
  if (M.PendingOn)
    advance(M.PendingOn);
  return !M.PendingOn;
}

/// A kernel's fault shows in the call that waits for it.
hipError_t callAndReportFault(llvm::function_ref<hipError_t()> Body) {
  const hipError_t Result = call(Body);
  return Result == hipSuccess ? call([] { return hipSuccess; }) : Result;
}

} // namespace

namespace coexec::hipdouble {

hipError_t enqueue(hipStream_t Stream, Work Next) {
  if (ihipGraph *Graph = resolve(Stream)->Capture.get()) {
    Graph->Nodes.push_back(std::move(Next));
    return hipSuccess;
  }
  queueOf(Stream)->Queue.push_back(std::move(Next));
  if (setting("streams") != "lazy")
    advance(Stream);
  return hipSuccess;
}

hipError_t recordEvent(hipEvent_t Event, hipStream_t Stream) {
  if (!Event)
    return hipSuccess;
  Event->Last = std::make_shared<ihipEvent_t::Mark>(0, queueOf(Stream));
  return enqueue(Stream, [Mark = Event->Last] {
    *Mark = {deviceClock().Microseconds, nullptr};
    return true;
  });
}

hipError_t synchronize(hipStream_t Stream) {
  return waitUntil([&] { return advance(Stream); });
}

hipError_t synchronizeDevice() {
  return waitUntil([] {
    bool AreAllDone = true;
    // Work may name a thread's own stream, which is then added to the list.
    // NOLINTNEXTLINE(modernize-loop-convert)
    for (size_t I = 0; I < streams().size(); ++I)
      AreAllDone &= streams()[I].Queue.empty() || advance(&streams()[I]);
    return AreAllDone;
  });
}

} // namespace coexec::hipdouble

hipError_t hipDeviceSynchronize() {
  return callAndReportFault(synchronizeDevice);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *Stream, unsigned Flags) {
  return call([&] {
    *Stream = &streams().emplace_back();
    (*Stream)->IsBlocking = !(Flags & hipStreamNonBlocking);
    return hipSuccess;
  });
}

hipError_t hipStreamCreate(hipStream_t *Stream) {
  return hipStreamCreateWithFlags(Stream, 0);
}

hipError_t hipStreamDestroy(hipStream_t Stream) {
  return call([&] {
    resolve(Stream)->Capture.reset();
    return hipSuccess;
  });
}

hipError_t hipStreamSynchronize(hipStream_t Stream) {
  return callAndReportFault([&] { return synchronize(Stream); });
}

extern "C" hipError_t hipStreamSynchronize_spt(hipStream_t Stream) {
  return hipStreamSynchronize(perThread(Stream));
}

hipError_t hipStreamQuery(hipStream_t Stream) {
  return call([&] { return advance(Stream) ? hipSuccess : hipErrorNotReady; });
}

hipError_t hipStreamWaitEvent(hipStream_t Stream, hipEvent_t Event, unsigned) {
  return call([&] {
    return enqueue(Stream, [Mark = Event->Last] { return hasHappened(*Mark); });
  });
}

/// It waits for at least \p Value, whatever the flags say.
hipError_t hipStreamWaitValue32(hipStream_t Stream, void *Address,
                                uint32_t Value, unsigned, uint32_t Mask) {
  return call([&] {
    return enqueue(Stream, [=] {
      uint32_t Seen = 0;
      copy(&Seen, Address, sizeof Seen);
      return (Seen & Mask) >= Value;
    });
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t *Event, unsigned) {
  return call([&] {
    *Event = new ihipEvent_t;
    return hipSuccess;
  });
}

hipError_t hipEventCreate(hipEvent_t *Event) {
  return hipEventCreateWithFlags(Event, 0);
}

hipError_t hipEventRecord(hipEvent_t Event, hipStream_t Stream) {
  return call([&] { return recordEvent(Event, Stream); });
}

hipError_t hipEventQuery(hipEvent_t Event) {
  return call([&] {
    return hasHappened(*Event->Last) ? hipSuccess : hipErrorNotReady;
  });
}

hipError_t hipEventSynchronize(hipEvent_t Event) {
  return callAndReportFault([&] {
    return waitUntil([Mark = Event->Last] { return hasHappened(*Mark); });
  });
}

hipError_t hipEventElapsedTime(float *Milliseconds, hipEvent_t Start,
                               hipEvent_t Stop) {
  return call([&] {
    if (Start->Last->PendingOn || Stop->Last->PendingOn)
      return hipErrorNotReady;
    *Milliseconds = deviceClock().glitches()
                        ? -0.001F
                        : (Stop->Last->At - Start->Last->At) / 1000;
    return hipSuccess;
  });
}

hipError_t hipEventDestroy(hipEvent_t Event) {
  return call([&] {
    delete Event;
    return hipSuccess;
  });
}

hipError_t hipStreamBeginCapture(hipStream_t Stream, hipStreamCaptureMode) {
  return call([&] {
    if (!Stream)
      return hipErrorStreamCaptureUnsupported;
    resolve(Stream)->Capture = std::make_unique<ihipGraph>();
    return hipSuccess;
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *Mode) {
  std::swap(*Mode, CaptureMode);
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t Stream,
                                hipStreamCaptureStatus *Status) {
  return call([&] {
    const ihipGraph *Graph = resolve(Stream)->Capture.get();
    *Status = !Graph             ? hipStreamCaptureStatusNone
              : Graph->IsSpoiled ? hipStreamCaptureStatusInvalidated
                                 : hipStreamCaptureStatusActive;
    return hipSuccess;
  });
}

hipError_t hipStreamEndCapture(hipStream_t Stream, hipGraph_t *Graph) {
  return call([&] {
    std::unique_ptr<ihipGraph> Ended = std::move(resolve(Stream)->Capture);
    *Graph = nullptr;
    if (!Ended)
      return hipErrorIllegalState;
    if (Ended->IsSpoiled)
      return hipErrorStreamCaptureInvalidated;
    *Graph = Ended.release();
    return hipSuccess;
  });
}

hipError_t hipGraphInstantiate(hipGraphExec_t *Executable, hipGraph_t Graph,
                               hipGraphNode_t *, char *, size_t) {
  *Executable = new hipGraphExec{*Graph};
  return hipSuccess;
}

hipError_t hipGraphLaunch(hipGraphExec_t Executable, hipStream_t Stream) {
  return call([&] {
    for (const Work &Node : Executable->Nodes)
      std::ignore = enqueue(Stream, Node);
    return hipSuccess;
  });
}

hipError_t hipGraphDestroy(hipGraph_t Graph) {
  delete Graph;
  return hipSuccess;
}

hipError_t hipGraphExecDestroy(hipGraphExec_t Executable) {
  delete Executable;
  return hipSuccess;
}
