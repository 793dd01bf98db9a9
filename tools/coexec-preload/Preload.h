//===- Preload.h - What --exec loads into every program ---------*- C++ -*-===//
//
// It finds HIP's compiles, and leaves all else to coexec-cc.
//
//   Startup.cpp   A Clang driver becomes coexec-cc, before its main() runs.
//   Sccache.cpp   coexec-cc goes ahead of sccache, which would drop us.
//   Lookup.cpp    A call of comgr, which compiles for hipRTC, comes to us.
//   Comgr.cpp     That compile's object goes to coexec-cc, and the winner back.
//   Helper.cpp    Starts that coexec-cc, and talks to it.
//
// It uses the C library alone, since a program may bring its own LLVM or C++
// library. After any failure, the program goes on as it would without us.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PRELOAD_PRELOAD_H
#define COEXEC_PRELOAD_PRELOAD_H

#include "Loader.h"
#include "coexec/Support/System/Interception.h"
#include <cstdint>
#include <cstdlib>
#include <sys/types.h>

namespace coexec::preload {

/// The path of coexec-cc, or null if this process is to be left alone.
inline const char *launcher() {
  return getenv(NestedVariable) ? nullptr : secure_getenv(LauncherVariable);
}

const char *fileName(const char *Path);

/// Such as clang, amdclang++ or clang-19, but not clang-offload-bundler.
bool isDriverName(const char *FileName);

/// Of a driver's command. coexec-cc asks the driver itself, so this only spares
/// other compiles that.
bool mayCompileHip(int Count, char *const *Arguments);

/// A zeroed array on the heap. It is false if there was no room.
template <typename T> class Array {
public:
  Array() = default;
  explicit Array(size_t Count) { reset(Count); }
  Array(const Array &) = delete;
  Array &operator=(const Array &) = delete;
  ~Array() { free(static_cast<void *>(Items)); }

  /// One more zero follows the items, to end a string or a list.
  bool reset(size_t Count) {
    free(static_cast<void *>(Items));
    Items = static_cast<T *>(calloc(Count + 1, sizeof(T)));
    Size = Items ? Count : 0;
    return Items != nullptr;
  }
  explicit operator bool() const { return Items != nullptr; }
  T *data() const { return Items; }
  size_t size() const { return Size; }
  T &operator[](size_t Index) const { return Items[Index]; }

private:
  T *Items = nullptr;
  size_t Size = 0;
};
using Bytes = Array<char>;

/// A coexec-cc that serves one compile: see AtRunTimeFlag.
class Helper {
public:
  explicit Helper(const char *Launcher);
  Helper(const Helper &) = delete;
  Helper &operator=(const Helper &) = delete;
  ~Helper();

  /// Both are false once it has gone, or if it never started.
  bool send(const Bytes &Message) const;
  bool receive(Bytes &Message) const;

private:
  pid_t Id = 0;
  int Socket = -1;
};

/// comgr's handles are structs of one such number, and are passed as it is.
using Handle = uint64_t;
using Status = int;
using DoAction = Status (*)(int Kind, Handle Info, Handle Inputs,
                            Handle Outputs);

/// Calls \p Real, which is a comgr's amd_comgr_do_action. If that generates
/// code, coexec-cc may replace it among the outputs.
Status doAction(DoAction Real, int Kind, Handle Info, Handle Inputs,
                Handle Outputs);

} // namespace coexec::preload

#endif // COEXEC_PRELOAD_PRELOAD_H
