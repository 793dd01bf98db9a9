//===- Session.cpp - Reaches coexec-tune ----------------------------------===//

#include "Recorder.h"
#include <pthread.h>

namespace coexec::record {
namespace {

constinit std::mutex StateLock;

/// A child must not inherit the lock from a thread that it lacks.
[[gnu::constructor]] void prepareForFork() {
  const auto Unlock = [] { StateLock.unlock(); };
  pthread_atfork([] { StateLock.lock(); }, Unlock, Unlock);
}

/// Read at the start, in case the program clears its environment.
const SocketAddress *recorderAddress() {
  static const SocketAddress *const Address = [] {
    const char *Name = secure_getenv(SocketVariable);
    return Name ? new SocketAddress(Name) : nullptr;
  }();
  return Address;
}
[[gnu::constructor]] void readEnvironment() { recorderAddress(); }

int connectToRecorder() {
  const SocketAddress *To = recorderAddress();
  const int Socket = To ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
  while (Socket >= 0 && connect(Socket, To->get(), To->Size) != 0)
    if (errno != EINTR) {
      close(Socket);
      return -1;
    }
  return Socket;
}

Session join() {
  Session Joined;
  const std::unique_ptr<Connection> Recorder = ask(Request::Counters);
  Recorder->receive(Joined.WaitSeconds);
  // It stays mapped for the life of the process.
  Joined.Counters =
      static_cast<Counter *>((new SharedMemory(*Recorder))->Start);
  return Joined;
}

} // namespace

std::unique_lock<std::mutex> lockState() { return std::unique_lock(StateLock); }

const Session &session() {
  static const Session Joined = join();
  return Joined;
}

std::unique_ptr<Connection> ask(Request What) {
  auto Recorder = std::make_unique<Connection>(connectToRecorder());
  Recorder->send(What);
  return Recorder;
}

Status count(uint64_t Which, Status Result) {
  if (Result == Success && Which < MaxCounters && session().Counters)
    session().Counters[Which].fetch_add(1, std::memory_order_relaxed);
  return Result;
}

} // namespace coexec::record
