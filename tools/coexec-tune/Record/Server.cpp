//===- Server.cpp - Where a recorded program's processes call -------------===//

#include "Server.h"
#include "llvm/Support/FormatVariadic.h"
#include <poll.h>
#include <random>
#include <thread>

using namespace llvm;
using namespace coexec::record;

namespace coexec::tune {

Error RecordServer::listen() {
  std::random_device Random;
  Address =
      formatv("coexec-record-{0}-{1:x-}{2:x-}", getpid(), Random(), Random());
  const SocketAddress Name(Address);
  Listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (Listener < 0 || bind(Listener, Name.get(), Name.Size) != 0 ||
      ::listen(Listener, SOMAXCONN) != 0)
    return createFileError("a socket", errnoAsErrorCode());
  if (!Shared)
    return createStringError("there is no shared memory for the counters");
  Counters = static_cast<const Counter *>(Shared.Start);
  Book.emplace(Options, Writer, Counters);
  return Error::success();
}

void RecordServer::serve(int Lifeline) {
  constexpr std::chrono::milliseconds BetweenSaves(2000);
  auto NextSave = std::chrono::steady_clock::now() + BetweenSaves;
  pollfd Watched[] = {{Listener, POLLIN, 0}, {Lifeline, POLLIN, 0}};
  while (Watched[1].revents == 0) {
    if (poll(Watched, 2, BetweenSaves.count()) > 0 && Watched[0].revents != 0)
      accept();
    if (std::chrono::steady_clock::now() >= NextSave) {
      consumeError(Book->save()); // The last save reports a failure.
      NextSave = std::chrono::steady_clock::now() + BetweenSaves;
    }
  }
  stopListening();
  std::unique_lock Held(Lock);
  for (const Connection *Program : Open)
    Program->hangUp();
  Closed.wait(Held, [&] { return Open.empty(); });
}

void RecordServer::accept() {
  const int Socket = accept4(Listener, nullptr, nullptr, SOCK_CLOEXEC);
  if (Socket < 0)
    return;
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

void RecordServer::answer(Connection &Program) {
  Request What = {};
  if (!Program.receive(What))
    return;
  switch (What) {
  case Request::Counters:
    Program.send(Options.WaitSeconds);
    Shared.sendTo(Program);
    return;
  case Request::Image:
    return Book->answerImage(Program);
  case Request::Kernel:
    return Book->answerKernel(Program);
  case Request::Shape:
    return Book->answerShape(Program);
  }
}

} // namespace coexec::tune
