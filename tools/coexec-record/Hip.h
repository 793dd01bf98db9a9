//===- Hip.h - How the recorder stands in for HIP ---------------*- C++ -*-===//
//
// Handles are plain pointers here. test/tune/test_record.py compares each
// function and structure with HIP's own headers.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_RECORD_HIP_H
#define COEXEC_RECORD_HIP_H

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace coexec::record {

using Status = int;
constexpr Status Success = 0, NotSupported = 801;
constexpr Status CaptureInvalidated = 901, CaptureUnjoined = 904;

constexpr unsigned EventDisableTiming = 2, StreamNonBlocking = 1;
constexpr unsigned HostRegisterIoMemory = 4;
constexpr int CopyByAddress = 4, CaptureModeRelaxed = 2;

/// hipStreamLegacy and hipStreamPerThread.
constexpr uintptr_t LegacyStream = 1, PerThreadStream = 2;

struct Dim3 {
  uint32_t X, Y, Z;
};

struct LaunchAttribute {
  enum : int { Cooperative = 2, ClusterSize = 4 };
  int Which;
  alignas(8) int Value[16];
};

/// hipLaunchConfig_t has a size_t for the LDS, and HIP_LAUNCH_CONFIG has not.
template <typename Size> struct LaunchConfig {
  Dim3 Grid, Block;
  Size DynamicLds;
  void *Stream;
  const LaunchAttribute *Attributes;
  unsigned AttributeCount;
};

struct AccessDescription {
  static constexpr int OnDevice = 1;
  int LocationKind, Device, Flags;
};

struct PitchedPointer {
  void *Start;
  size_t Pitch, Width, Height;
};
struct Extent {
  size_t Width, Height, Depth;
};

/// What Clang registers for each source. Kpack's tools rewrite it, when they
/// move the code into an archive.
struct FatBinaryWrapper {
  static constexpr uint32_t KpackMagic = 0x4b504948;
  uint32_t Magic, Version;
  const void *Image;
  uintptr_t KpackIndex;
};

/// The function that \p Caller would have been bound to without us, or null.
void *findReal(const char *Name, const void *Caller = nullptr);

/// Calls one of HIP's functions, which it finds on first use.
template <typename Signature> class RealFunction;
template <typename Result, typename... Parameters>
class RealFunction<Result(Parameters...)> {
public:
  RealFunction(std::atomic<void *> &Known, const char *Name, const void *Caller)
      : Address(Known ? Known.load() : Known = findReal(Name, Caller)) {}

  Result operator()(Parameters... Given) const {
    if (Address)
      return reinterpret_cast<Result (*)(Parameters...)>(Address)(Given...);
    if constexpr (std::is_same_v<Result, Status>)
      return NotSupported;
    else
      return Result();
  }

private:
  void *Address;
};

} // namespace coexec::record

// Their arguments are declarations and lists.
// NOLINTBEGIN(bugprone-macro-parentheses)

/// HIP's own \p Name, as opposed to our function of that name.
#define REAL(Name)                                                             \
  coexec::record::RealFunction<decltype(Name)>(                                \
      []() -> std::atomic<void *> & {                                          \
        static constinit std::atomic<void *> Known;                            \
        return Known;                                                          \
      }(),                                                                     \
      #Name, __builtin_return_address(0))

#define STAND_IN extern "C" [[gnu::visibility("default")]]

/// Stands in for a function, and runs \p Note if that succeeds.
#define AFTER(Name, Parameters, Arguments, Note)                               \
  STAND_IN Status Name Parameters {                                            \
    const Status Result = REAL(Name) Arguments;                                \
    if (Result == Success)                                                     \
      Note;                                                                    \
    return Result;                                                             \
  }

/// Stands in for a function, and runs \p Note first.
#define BEFORE(Name, Parameters, Arguments, Note)                              \
  STAND_IN Status Name Parameters {                                            \
    Note;                                                                      \
    return REAL(Name) Arguments;                                               \
  }

// NOLINTEND(bugprone-macro-parentheses)

// We call these, and do not stand in for them.
// NOLINTBEGIN(readability-identifier-naming): the names are not ours.
namespace coexec::record {
Status hipGetDevice(int *Device);
Status hipSetDevice(int Device);
Status hipStreamIsCapturing(void *Stream, int *State);
Status hipThreadExchangeStreamCaptureMode(int *Mode);
Status hipStreamCreateWithFlags(void **Stream, unsigned Flags);
Status hipStreamSynchronize(void *Stream);
Status hipEventCreateWithFlags(void **Event, unsigned Flags);
Status hipEventRecord(void *Event, void *Stream);
Status hipEventSynchronize(void *Event);
Status hipEventDestroy(void *Event);
Status hipMemcpyAsync(void *To, const void *From, size_t Bytes, int Kind,
                      void *Stream);
Status hipMemGetAddressRange(void **Start, size_t *Bytes, void *Address);
Status hipHostGetDevicePointer(void **Address, void *Host, unsigned Flags);
Status hipGetSymbolAddress(void **Address, const void *Shadow);
Status hipModuleGetGlobal(void **Address, size_t *Bytes, void *Module,
                          const char *Name);
Status hipLibraryGetGlobal(void **Address, size_t *Bytes, void *Library,
                           const char *Name);
} // namespace coexec::record
// NOLINTEND(readability-identifier-naming)

#endif // COEXEC_RECORD_HIP_H
