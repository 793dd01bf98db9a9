//===- Protocol.h - What a program tells the recorder -----------*- C++ -*-===//
//
// `coexec-tune record` preloads a small library into the program, and does all
// the heavy work itself: it reads code objects, chooses shapes, follows
// pointers and writes the files. The library connects anew for each Request,
// so that it keeps no descriptor in the program and nothing is shared by fork:
//
//   Counters   <- the seconds to wait for the GPU, and then shared memory
//   Image      -> ImageRequest, and the bytes     <- its number
//   Kernel     -> that number, and a symbol       <- KernelPlan
//   Shape      -> ShapeRequest                    <- ShapePlan
//
// If that plan wants the launch's memory, the talk goes on:
//
//              <- shared memory, for one piece
//              -> MemoryMap
//              <- Span   -> a failure, or "" once the piece is there   repeated
//              <- an empty Span
//              -> whether the launch succeeded    <- true, once it is on disk
//
// Any other launch only adds to a counter in the shared memory, where the count
// outlives a killed process. Both sides are of one build, so there is no
// version, and nothing here may need LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RECORDING_PROTOCOL_H
#define COEXEC_TUNE_RECORDING_PROTOCOL_H

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <string>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <vector>

namespace coexec::record {

/// The name of the recorder's socket, in the abstract namespace.
constexpr const char *SocketVariable = "COEXEC_RECORD_SOCKET";

enum class Request : uint8_t { Counters, Image, Kernel, Shape };

using Counter = std::atomic<uint64_t>;
constexpr size_t MaxCounters = size_t{1} << 20;

/// The counters that need no request. The recorder hands out the others.
enum FixedCounter : uint64_t {
  PlainLaunches, ///< Of kernels without matrix instructions.
  UnwantedLaunches,
  GraphLaunches,
  MultiDeviceLaunches,
  LaunchesByPointer,
  UnknownLaunches,
  UncountedLaunches, ///< Those for which no counter was left.
  OtherRuntimes,
  FixedCounters
};

struct ImageRequest {
  std::string Target;
  std::string Origin;
  std::string Failure; ///< Why there are no bytes.

  void fields(auto &&Field) { Field(Target, Origin, Failure); }
};

struct Parameter {
  uint64_t Offset = 0, Bytes = 0;
  bool IsPointer = false;

  void fields(auto &&Field) { Field(Offset, Bytes, IsPointer); }
};

struct KernelPlan {
  bool IsRecorded = false;
  /// The kernel's own number if it is recorded, and else that of a counter.
  uint64_t Number = UnknownLaunches;
  std::vector<Parameter> Parameters;
  std::vector<std::string> Variables; ///< Those of its code object.

  void fields(auto &&Field) {
    Field(IsRecorded, Number, Parameters, Variables);
  }
};

struct Geometry {
  std::array<uint64_t, 3> Items = {}, Block = {};
  uint64_t DynamicLds = 0;
  uint64_t IsCooperative = 0;

  auto operator<=>(const Geometry &) const = default;
};

struct ShapeRequest {
  uint64_t Kernel = 0;
  /// Items is all zeros for the grids beyond those that are told apart.
  Geometry Size;
  uint64_t Scalars = 0; ///< A hash of the arguments other than pointers.
  std::string Arguments;
  std::string Obstacle; ///< Why this launch's memory cannot be read.

  void fields(auto &&Field) {
    Field(Kernel, Size, Scalars, Arguments, Obstacle);
  }
};

struct ShapePlan {
  enum Choice : uint64_t { Now, MaybeLater, Never };

  uint64_t Counter = UncountedLaunches;
  Choice WantsMemory = Never;
};

struct Span {
  uint64_t Address = 0, Bytes = 0;

  uint64_t end() const { return Address + Bytes; }
  bool holds(uint64_t Place) const { return Place - Address < Bytes; }
};

/// In the order of tune::MemoryKind.
enum class Residence : uint64_t { Device, Managed, Host };

struct Allocation : Span {
  Residence Kind = Residence::Device;
};

struct MemoryMap {
  std::vector<Allocation> Allocations; ///< In the order of their addresses.
  /// One for each of the plan's. It is empty if HIP cannot find the variable.
  std::vector<Span> Variables;

  void fields(auto &&Field) { Field(Allocations, Variables); }
};

struct SocketAddress {
  explicit SocketAddress(std::string_view Name)
      : Size(offsetof(sockaddr_un, sun_path) + 1 +
             Name.copy(Address.sun_path + 1, sizeof Address.sun_path - 1)) {}
  const sockaddr *get() const {
    return reinterpret_cast<const sockaddr *>(&Address);
  }

  sockaddr_un Address = {AF_UNIX, {}};
  socklen_t Size;
};

/// Sends and receives plain values, strings, vectors and the structs above.
/// After one failure, all that follows fails too.
class Connection {
public:
  /// It owns \p Socket. Anyone can reach an abstract socket, or take its name
  /// once it is free, so each side refuses a process of another user.
  explicit Connection(int Socket) : Socket(Socket) {
    ucred Peer = {};
    socklen_t Size = sizeof Peer;
    IsOpen = getsockopt(Socket, SOL_SOCKET, SO_PEERCRED, &Peer, &Size) == 0 &&
             Peer.uid == geteuid();
  }
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection() {
    if (Socket < 0)
      return;
    hangUp();
    close(Socket);
  }

  /// Unlike close(), this ends the talk even if another thread has forked.
  void hangUp() const { shutdown(Socket, SHUT_RDWR); }

  template <typename... T> bool send(const T &...Values) {
    (transfer</*Sends=*/true>(const_cast<T &>(Values)), ...);
    return IsOpen;
  }
  bool receive(auto &...Values) {
    (transfer</*Sends=*/false>(Values), ...);
    return IsOpen;
  }

  /// The other side receives a string.
  bool sendText(std::string_view Text) {
    send(Text.size());
    move</*Sends=*/true>(const_cast<char *>(Text.data()), Text.size());
    return IsOpen;
  }

  bool sendDescriptor(int Descriptor) {
    DescriptorMessage M;
    std::memcpy(CMSG_DATA(M.control()), &Descriptor, sizeof Descriptor);
    IsOpen = IsOpen && sendmsg(Socket, &M.Header, MSG_NOSIGNAL) == 1;
    return IsOpen;
  }
  /// -1 after a failure.
  int receiveDescriptor() {
    DescriptorMessage M;
    int Descriptor = -1;
    ssize_t Got = 0;
    while (IsOpen && (Got = recvmsg(Socket, &M.Header, MSG_CMSG_CLOEXEC)) < 0 &&
           errno == EINTR) {
    }
    if (Got == 1 && M.control())
      std::memcpy(&Descriptor, CMSG_DATA(M.control()), sizeof Descriptor);
    return Descriptor;
  }

private:
  struct DescriptorMessage {
    DescriptorMessage() {
      *control() = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    }
    cmsghdr *control() { return CMSG_FIRSTHDR(&Header); }

    char Byte = 0;
    iovec Data = {&Byte, 1};
    alignas(cmsghdr) char Control[CMSG_SPACE(sizeof(int))] = {};
    msghdr Header = {nullptr, 0, &Data, 1, Control, sizeof Control, 0};
  };

  template <bool Sends> void move(void *Data, size_t Bytes) {
    for (char *Next = static_cast<char *>(Data); IsOpen && Bytes != 0;) {
      const ssize_t Moved = Sends ? ::send(Socket, Next, Bytes, MSG_NOSIGNAL)
                                  : recv(Socket, Next, Bytes, MSG_WAITALL);
      if (Moved <= 0) {
        IsOpen = Moved < 0 && errno == EINTR;
        continue;
      }
      Next += Moved;
      Bytes -= Moved;
    }
  }

  template <bool Sends, typename T> void transfer(T &Value) {
    if constexpr (requires { Value.fields(0); }) {
      Value.fields([&](auto &...Fields) { (transfer<Sends>(Fields), ...); });
    } else if constexpr (requires { Value.resize(0); }) {
      using Element = T::value_type;
      constexpr size_t MostBytes = size_t{4} << 30;
      size_t Count = Value.size();
      move<Sends>(&Count, sizeof Count);
      IsOpen &= Count <= MostBytes / sizeof(Element);
      if constexpr (!Sends)
        Value.resize(IsOpen ? Count : 0);
      if constexpr (std::has_unique_object_representations_v<Element>)
        move<Sends>(Value.data(), Value.size() * sizeof(Element));
      else
        for (Element &Each : Value)
          transfer<Sends>(Each);
    } else {
      static_assert(std::has_unique_object_representations_v<T>);
      move<Sends>(&Value, sizeof Value);
    }
  }

  int Socket;
  bool IsOpen;
};

/// Memory that both sides map. It is false if there is none.
class SharedMemory {
public:
  explicit SharedMemory(size_t Bytes)
      : Descriptor(memfd_create("coexec-record", MFD_CLOEXEC)) {
    if (ftruncate(Descriptor, static_cast<off_t>(Bytes)) == 0)
      map(Descriptor);
  }
  /// Takes what the other side sends.
  explicit SharedMemory(Connection &From) {
    if (const int Given = From.receiveDescriptor(); Given >= 0) {
      map(Given);
      close(Given);
    }
  }
  SharedMemory(const SharedMemory &) = delete;
  SharedMemory &operator=(const SharedMemory &) = delete;
  ~SharedMemory() {
    if (Start)
      munmap(Start, Bytes);
    if (Descriptor >= 0)
      close(Descriptor);
  }

  bool sendTo(Connection &To) const { return To.sendDescriptor(Descriptor); }
  explicit operator bool() const { return Start != nullptr; }

  void *Start = nullptr;
  size_t Bytes = 0;

private:
  void map(int File) {
    const size_t Size = lseek(File, 0, SEEK_END);
    if (void *Mapped =
            mmap(nullptr, Size, PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
        Mapped != MAP_FAILED) {
      Start = Mapped;
      Bytes = Size;
    }
  }

  int Descriptor = -1;
};

} // namespace coexec::record

#endif // COEXEC_TUNE_RECORDING_PROTOCOL_H
