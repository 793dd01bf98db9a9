//===- Server.cpp - Where a recorded program's processes call -------------===//

#include "Server.h"
#include "llvm/Support/FormatVariadic.h"
#include <csignal>
#include <poll.h>
#include <random>
#include <sys/mman.h>

using namespace llvm;
using namespace coexec::record;

namespace coexec::tune {

Error RecordServer::start() {
  std::random_device Random;
  Address =
      formatv("coexec-record-{0}-{1:x-}{2:x-}", getpid(), Random(), Random());
  const SocketAddress Name(Address);
  Listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (Listener < 0 || bind(Listener, Name.get(), Name.Size) != 0 ||
      listen(Listener, SOMAXCONN) != 0)
    return createFileError("a socket", errnoAsErrorCode());
  constexpr size_t Bytes = MaxCounters * sizeof(Counter);
  SharedMemory = memfd_create("coexec-counters", MFD_CLOEXEC);
  void *Start =
      SharedMemory < 0 || ftruncate(SharedMemory, Bytes) != 0
          ? MAP_FAILED
          : mmap(nullptr, Bytes, PROT_READ, MAP_SHARED, SharedMemory, 0);
  if (Start == MAP_FAILED)
    return createFileError("shared memory", errnoAsErrorCode());
  Counters = static_cast<const Counter *>(Start);
  Book.emplace(Options, Writer, Counters);

  sigset_t All, Given;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Given);
  Acceptor = std::thread([this] { acceptAll(); });
  pthread_sigmask(SIG_SETMASK, &Given, nullptr);
  return Error::success();
}

void RecordServer::acceptAll() {
  constexpr std::chrono::milliseconds BetweenSaves(2000);
  auto NextSave = std::chrono::steady_clock::now() + BetweenSaves;
  for (pollfd Waiting = {Listener, POLLIN, 0};
       poll(&Waiting, 1, BetweenSaves.count()) <= 0 ||
       !(Waiting.revents & POLLHUP);) {
    if (std::chrono::steady_clock::now() >= NextSave) {
      consumeError(Book->save()); // The last save reports a failure.
      NextSave = std::chrono::steady_clock::now() + BetweenSaves;
    }
    const int Socket = Waiting.revents & POLLIN
                           ? accept4(Listener, nullptr, nullptr, SOCK_CLOEXEC)
                           : -1;
    if (Socket < 0)
      continue;
    auto Program = std::make_unique<Connection>(Socket);
    const std::lock_guard Held(Lock);
    Open.insert(Program.get());
    std::thread([this, Program = std::move(Program)] {
      answer(*Program);
      const std::lock_guard Held(Lock);
      Open.erase(Program.get());
      Closed.notify_all();
    }).detach();
  }
}

void RecordServer::answer(Connection &Program) {
  Request What = {};
  if (!Program.receive(What))
    return;
  switch (What) {
  case Request::Counters:
    Program.send(Options.WaitSeconds);
    Program.sendDescriptor(SharedMemory);
    return;
  case Request::Image:
    return Book->answerImage(Program);
  case Request::Kernel:
    return Book->answerKernel(Program);
  case Request::Shape:
    return Book->answerShape(Program);
  }
}

void RecordServer::stop() {
  shutdown(Listener, SHUT_RDWR);
  Acceptor.join();
  close(Listener);
  std::unique_lock Held(Lock);
  for (const Connection *Program : Open)
    Program->hangUp();
  Closed.wait(Held, [&] { return Open.empty(); });
}

} // namespace coexec::tune
