//===- Helper.cpp - The coexec-cc that serves one compile -----------------===//
//
// The program may have threads, and its own use for SIGCHLD and wait(). So we
// never fork, and learn all from the socket and nothing from an exit status.
//
//===----------------------------------------------------------------------===//

#include "Preload.h"
#include <cerrno>
#include <csignal>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace coexec::preload {
namespace {

/// Calls \p Move, with an offset, until \p Size bytes have moved.
bool moveAll(size_t Size, auto Move) {
  for (size_t Done = 0; Done < Size;) {
    const ssize_t Moved = Move(Done);
    if (Moved > 0)
      Done += Moved;
    else if (Moved == 0 || errno != EINTR)
      return false;
  }
  return true;
}

bool sendAll(int Socket, const void *Data, size_t Size) {
  return moveAll(Size, [&](size_t Done) {
    return send(Socket, static_cast<const char *>(Data) + Done, Size - Done,
                MSG_NOSIGNAL);
  });
}

bool receiveAll(int Socket, void *Data, size_t Size) {
  return moveAll(Size, [&](size_t Done) {
    return recv(Socket, static_cast<char *>(Data) + Done, Size - Done, 0);
  });
}

/// 0 if it cannot be started.
pid_t spawn(const char *Launcher, int Input) {
  posix_spawn_file_actions_t Files;
  posix_spawn_file_actions_init(&Files);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  sigset_t Signals;
  sigemptyset(&Signals);
  posix_spawnattr_setsigmask(&Attributes, &Signals);
  sigaddset(&Signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&Attributes, &Signals);
  posix_spawnattr_setflags(&Attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const char *const Command[] = {Launcher, AtRunTimeFlag, nullptr};
  pid_t Id = 0;
  if (posix_spawn_file_actions_adddup2(&Files, Input, STDIN_FILENO) != 0 ||
      posix_spawn_file_actions_addopen(&Files, STDOUT_FILENO, "/dev/null",
                                       O_WRONLY, 0) != 0 ||
      posix_spawn(&Id, Launcher, &Files, &Attributes,
                  const_cast<char **>(Command), environ) != 0)
    Id = 0;
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Files);
  return Id;
}

} // namespace

Helper::Helper(const char *Launcher) {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return;
  Socket = Ends[0];
  Id = spawn(Launcher, Ends[1]);
  close(Ends[1]);
}

Helper::~Helper() {
  if (Socket < 0)
    return;
  // Unlike close(), this ends the talk even if another thread has forked.
  shutdown(Socket, SHUT_RDWR);
  close(Socket);
  while (Id != 0 && waitpid(Id, nullptr, 0) < 0 && errno == EINTR) {
  }
}

bool Helper::send(const Bytes &Message) const {
  const uint64_t Size = Message.size();
  return Id != 0 && sendAll(Socket, &Size, sizeof Size) &&
         sendAll(Socket, Message.data(), Size);
}

bool Helper::receive(Bytes &Message) const {
  uint64_t Size = 0;
  return Id != 0 && receiveAll(Socket, &Size, sizeof Size) &&
         Message.reset(Size) && receiveAll(Socket, Message.data(), Size);
}

} // namespace coexec::preload
