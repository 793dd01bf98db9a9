//===- Snapshot.cpp - Reads the memory that a launch will find ------------===//
//
// We wait only for the launch's own stream, and copy on a stream of our own, so
// a kernel elsewhere that waits for this launch cannot hold us up. The stream
// may still wait for something that the program does after the launch. So the
// calls that can block are made on another thread, which we can leave behind.
//
// That thread also has its own last error, device and capture mode, so the
// program's are not disturbed.
//
//===----------------------------------------------------------------------===//

#include "Recorder.h"
#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <pthread.h>

// REAL needs the type of this stand-in, which LaunchCalls.cpp defines.
// NOLINTNEXTLINE(readability-identifier-naming): the name is not ours.
STAND_IN coexec::record::Status hipStreamDestroy(void *Stream);

namespace coexec::record {
namespace {

/// Runs jobs in order, each of which returns a failure or nothing. A job may
/// outlive this object, so it must own what it uses.
class GpuThread {
public:
  using Job = std::function<std::string()>;

  GpuThread() {
    // The program's signals are for its own threads.
    sigset_t All, Given;
    sigfillset(&All);
    pthread_sigmask(SIG_SETMASK, &All, &Given);
    auto Theirs = std::make_unique<std::shared_ptr<Queue>>(Shared);
    if (pthread_create(&Thread, nullptr, work, Theirs.get()) == 0)
      std::ignore = Theirs.release();
    else
      Failure = "the recorder could not start a thread";
    IsStarted = Failure.empty();
    pthread_sigmask(SIG_SETMASK, &Given, nullptr);
  }
  GpuThread(const GpuThread &) = delete;
  GpuThread &operator=(const GpuThread &) = delete;

  ~GpuThread() {
    if (!IsStarted)
      return;
    post(nullptr);
    if (IsStuck)
      pthread_detach(Thread);
    else
      pthread_join(Thread, nullptr);
  }

  /// After a failure, it only returns that again.
  const std::string &run(Job Next) {
    if (Failure.empty())
      Failure = runAnyway(std::move(Next));
    return Failure;
  }

  std::string runAnyway(Job Next) {
    post(std::move(Next));
    if (!IsStarted || IsStuck)
      return Failure;
    const uint64_t Seconds = session().WaitSeconds;
    std::unique_lock Held(Shared->Lock);
    if (Shared->Changed.wait_for(Held, std::chrono::seconds(Seconds),
                                 [&] { return Shared->Jobs.empty(); }))
      return Shared->Result;
    IsStuck = true;
    ++Stalls;
    return "the work before it did not end within " + std::to_string(Seconds) +
           " s; see --wait";
  }

private:
  struct Queue {
    std::mutex Lock;
    std::condition_variable Changed;
    std::deque<Job> Jobs; ///< The first is running. An empty one is the last.
    std::string Result;
  };

  void post(Job Next) {
    const std::lock_guard Held(Shared->Lock);
    Shared->Jobs.push_back(std::move(Next));
    Shared->Changed.notify_all();
  }

  static void *work(void *Given) {
    const std::unique_ptr<std::shared_ptr<Queue>> Own(
        static_cast<std::shared_ptr<Queue> *>(Given));
    Queue &Q = **Own;
    for (std::unique_lock Held(Q.Lock);; Q.Changed.notify_all()) {
      Q.Changed.wait(Held, [&] { return !Q.Jobs.empty(); });
      const Job Next = std::move(Q.Jobs.front());
      if (!Next)
        return nullptr;
      Held.unlock();
      std::string Result = Next();
      Held.lock();
      Q.Result = std::move(Result);
      Q.Jobs.pop_front();
    }
  }

  std::shared_ptr<Queue> Shared = std::make_shared<Queue>();
  pthread_t Thread = {};
  bool IsStarted = false, IsStuck = false;
  std::string Failure;
};

/// All but the constructor run on the other thread.
class Snapshot {
public:
  /// Only the launching thread can name its own default stream.
  Snapshot(int Device, void *Stream) : Allocations(Device), Device(Device) {
    Marked = REAL(hipEventCreateWithFlags)(&Reached, EventDisableTiming);
    if (Marked == Success)
      Marked = REAL(hipEventRecord)(Reached, Stream);
  }

  std::string open(const KernelOnDevice &Kernel) {
    // In this mode, our calls leave alone a capture that begins meanwhile.
    int Mode = CaptureModeRelaxed;
    REAL(hipThreadExchangeStreamCaptureMode)(&Mode);
    const Status Result = REAL(hipSetDevice)(Device);
    for (const std::string &Name : Kernel.Plan.Variables)
      Variables.push_back(findVariable(*Kernel.In, Name));
    return describeFailure(Marked == Success ? Result : Marked);
  }

  std::string read(Span Wanted) {
    if (!CopyStream) {
      Status Result = REAL(hipEventSynchronize)(Reached);
      if (Result == Success)
        Result = REAL(hipStreamCreateWithFlags)(&CopyStream, StreamNonBlocking);
      if (Result != Success)
        return describeFailure(Result);
    }
    Bytes.resize(Wanted.Bytes);
    const auto Copy = [&](const void *From, Span Part) {
      const Status Result =
          REAL(hipMemcpyAsync)(&Bytes[Part.Address - Wanted.Address], From,
                               Part.Bytes, CopyByAddress, CopyStream);
      return Result == Success ? REAL(hipStreamSynchronize)(CopyStream)
                               : Result;
    };
    if (std::ranges::any_of(Variables,
                            [&](Span V) { return V.holds(Wanted.Address); }))
      return describeFailure(
          Copy(std::bit_cast<void *>(Wanted.Address), Wanted));
    return Allocations.read(Wanted, Copy);
  }

  std::string close() {
    if (CopyStream)
      REAL(hipStreamDestroy)(CopyStream);
    if (Reached)
      REAL(hipEventDestroy)(Reached);
    return "";
  }

  const AllocationList Allocations;
  std::vector<Span> Variables;
  std::string Bytes; ///< Those last read.

private:
  int Device;
  void *Reached = nullptr; ///< An event just before the launch.
  Status Marked;
  void *CopyStream = nullptr;
};

} // namespace

constinit std::atomic<unsigned> Stalls;

std::string describeFailure(Status Result) {
  return Result == Success ? ""
                           : "HIP could not read its memory, with error " +
                                 std::to_string(Result);
}

void serveMemory(Connection &Recorder,
                 const std::shared_ptr<KernelOnDevice> &Kernel, int Device,
                 void *Stream) {
  const auto S = std::make_shared<Snapshot>(Device, Stream);
  const SharedMemory Piece(Recorder);
  GpuThread Gpu;
  MemoryMap Map = {S->Allocations.merged(), {}};
  if (Gpu.run([S, Kernel] { return S->open(*Kernel); }).empty())
    Map.Variables = S->Variables;
  Recorder.send(Map);
  for (Span Wanted; Recorder.receive(Wanted) && Wanted.Bytes != 0;) {
    const std::string &Failure =
        Gpu.run([S, Wanted] { return S->read(Wanted); });
    if (Failure.empty())
      S->Bytes.copy(static_cast<char *>(Piece.Start), Piece.Bytes);
    Recorder.send(Piece ? Failure : "the program has no room for a copy");
  }
  Gpu.runAnyway([S] { return S->close(); });
}

} // namespace coexec::record
