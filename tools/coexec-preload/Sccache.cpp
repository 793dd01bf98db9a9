//===- Sccache.cpp - coexec-cc goes ahead of sccache ----------------------===//
//
// sccache takes LD_PRELOAD away from the compiler, and is often linked
// statically. So it is the program that starts sccache that starts coexec-cc
// instead, with the whole command.
//
// These functions may run after vfork(), where they cannot allocate or lock.
//
//===----------------------------------------------------------------------===//

#include "Preload.h"
#include <alloca.h>
#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

namespace coexec::preload {
namespace {

using Words = char *const *;

/// The definition that ours hides.
template <typename Function> struct Hidden {
  const char *Name;
  std::atomic<Function *> Found = nullptr;

  Function *get() {
    if (!Found)
      Found = reinterpret_cast<Function *>(dlsym(RTLD_NEXT, Name));
    return Found;
  }
};

using Exec = int(const char *, Words, Words);
using Spawn = int(pid_t *, const char *, const posix_spawn_file_actions_t *,
                  const posix_spawnattr_t *, Words, Words);
constinit Hidden<Exec> Execve{"execve"}, Execvpe{"execvpe"};
constinit Hidden<int(const char *, Words)> Execv{"execv"}, Execvp{"execvp"};
constinit Hidden<Spawn> PosixSpawn{"posix_spawn"}, PosixSpawnp{"posix_spawnp"};

/// Another library's constructor may call them even sooner.
[[gnu::constructor]] void findHidden() {
  [](auto &...Each) { (Each.get(), ...); }(Execve, Execvpe, Execv, Execvp,
                                           PosixSpawn, PosixSpawnp);
}

const char *valueIn(Words Environment, const char *Name) {
  const size_t Size = strlen(Name);
  for (; Environment && *Environment; ++Environment)
    if (strncmp(*Environment, Name, Size) == 0 && (*Environment)[Size] == '=')
      return *Environment + Size + 1;
  return nullptr;
}

/// Calls \p Start with a path and arguments: the given ones, or coexec-cc's.
int start(const char *Path, Words Arguments, Words Environment, auto Start) {
  if (!Path || !Arguments || strcmp(fileName(Path), "sccache") != 0 ||
      valueIn(Environment, NestedVariable))
    return Start(Path, Arguments);
  const char *Launcher = valueIn(Environment, LauncherVariable);
  int Count = 0;
  while (Arguments[Count])
    ++Count;
  // A caller may be trying each directory of PATH in turn.
  const bool Exists = !strchr(Path, '/') || access(Path, X_OK) == 0;
  if (!Launcher || !Exists || Count < 3 || Arguments[1][0] == '-' ||
      !(strstr(fileName(Arguments[1]), "hipcc") ||
        (isDriverName(fileName(Arguments[1])) &&
         mayCompileHip(Count - 1, Arguments + 1))))
    return Start(Path, Arguments);
  auto **Command = static_cast<char **>(alloca((Count + 2) * sizeof(char *)));
  Command[0] = const_cast<char *>(Launcher);
  Command[1] = const_cast<char *>(Path);
  for (int I = 1; I <= Count; ++I)
    Command[I + 1] = Arguments[I];
  return Start(Launcher, Command);
}

} // namespace
} // namespace coexec::preload

using namespace coexec::preload;

#pragma GCC visibility push(default)
extern "C" {

int execve(const char *Path, Words Arguments, Words Environment) noexcept {
  return start(Path, Arguments, Environment, [&](const char *P, Words A) {
    return Execve.get()(P, A, Environment);
  });
}

int execvpe(const char *Path, Words Arguments, Words Environment) noexcept {
  return start(Path, Arguments, Environment, [&](const char *P, Words A) {
    return Execvpe.get()(P, A, Environment);
  });
}

int execv(const char *Path, Words Arguments) noexcept {
  return start(Path, Arguments, environ, Execv.get());
}

int execvp(const char *Path, Words Arguments) noexcept {
  return start(Path, Arguments, environ, Execvp.get());
}

int posix_spawn(pid_t *Id, const char *Path,
                const posix_spawn_file_actions_t *Files,
                const posix_spawnattr_t *Attributes, Words Arguments,
                Words Environment) {
  return start(Path, Arguments, Environment, [&](const char *P, Words A) {
    return PosixSpawn.get()(Id, P, Files, Attributes, A, Environment);
  });
}

int posix_spawnp(pid_t *Id, const char *Path,
                 const posix_spawn_file_actions_t *Files,
                 const posix_spawnattr_t *Attributes, Words Arguments,
                 Words Environment) {
  return start(Path, Arguments, Environment, [&](const char *P, Words A) {
    return PosixSpawnp.get()(Id, P, Files, Attributes, A, Environment);
  });
}

} // extern "C"
#pragma GCC visibility pop
