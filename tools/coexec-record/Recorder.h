//===- Recorder.h - What `record` loads into every program ------*- C++ -*-===//
//
// It watches the program's calls of HIP, and leaves every decision to
// coexec-tune. Protocol.h has what they say to each other.
//
//   Runtime.cpp      Calls of HIP come to us, however the program finds them.
//   Code.cpp         Knows the code object and the symbol behind each kernel.
//   Kpack.cpp        Gets a code object that lies in an archive.
//   Allocations.cpp  Knows what memory there is.
//   LaunchCalls.cpp  Turns each way of launching into a Launch.
//   Shapes.cpp       Counts it, and asks whether to record it.
//   Snapshot.cpp     Reads its memory.
//   Session.cpp      Reaches coexec-tune.
//
// After any failure, the program goes on as it would without us.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_RECORD_RECORDER_H
#define COEXEC_RECORD_RECORDER_H

#include "Hip.h"
#include "coexec/Tune/Recording/Protocol.h"
#include <bit>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace coexec::record {

/// Programs call HIP from their constructors and destructors, which may run
/// before and after ours.
template <typename T> T &immortal() {
  static T *const Only = new T;
  return *Only;
}

/// Guards all that this library knows. Nobody holds it across a call of HIP, or
/// a talk with coexec-tune.
std::unique_lock<std::mutex> lockState();

struct Session {
  Counter *Counters = nullptr; ///< Null if there is no recorder.
  uint64_t WaitSeconds = 0;
};
const Session &session();
/// Each use of it fails if the recorder has gone.
std::unique_ptr<Connection> ask(Request What);
/// Adds to a counter if \p Result is a success, and returns that.
Status count(uint64_t Which, Status Result = Success);

/// A fat binary, a module or a library.
struct Image {
  struct Variable {
    void *Shadow; ///< If it is managed, the host's pointer to its storage.
    uint64_t Bytes;
    bool IsManaged;
  };

  const FatBinaryWrapper *Wrapper = nullptr;
  std::map<std::string_view, Variable> Registered; ///< With that wrapper.

  /// If there is no wrapper, the program may free its own copy once it is
  /// loaded.
  std::shared_ptr<const char> Start;
  size_t Bytes = 0;
  std::string Path;
  void *Handle = nullptr;
  bool IsLibrary = false;

  std::vector<const void *> Handles; ///< All that go when it is unloaded.
  std::map<int, uint64_t> Numbers;   ///< The recorder's, for each device.
};

struct Shape {
  ShapePlan Plan = {UncountedLaunches, ShapePlan::MaybeLater};
  bool IsKnown = false; ///< To the recorder.
  uint64_t Chances = 0; ///< Its launches that could have been recorded.
};

struct KernelOnDevice {
  std::shared_ptr<Image> In;
  KernelPlan Plan;
  /// Each list is by the hash of the scalars, in the order of their first use.
  std::map<Geometry, std::vector<std::pair<uint64_t, std::shared_ptr<Shape>>>>
      Shapes = {};
};

/// \p Function is a host function, or any of HIP's handles. Null if it is none
/// that we have seen.
std::shared_ptr<KernelOnDevice> findKernel(const void *Function, int Device);

/// Empty if HIP cannot find it.
Span findVariable(const Image &In, const std::string &Name);

/// Returns a failure, or else sets \p Code.
std::string readKpack(const FatBinaryWrapper &Wrapper, const std::string &Path,
                      const std::string &Target, std::string &Code);

/// Needs the lock.
bool isAllocated(uint64_t Address);

/// The allocations that kernels on one device could use at one moment.
class AllocationList {
public:
  explicit AllocationList(int Device);

  /// Mappings that touch each other are one allocation here, since a tensor
  /// may lie across them.
  std::vector<Allocation> merged() const;

  using Copier = std::function<Status(const void *From, Span Part)>;
  /// Calls \p Copy for each allocation's part of \p Wanted, and keeps the
  /// program from freeing that meanwhile. Returns a failure, or nothing.
  std::string read(Span Wanted, const Copier &Copy) const;

  struct Entry : Allocation {
    uint64_t Source = 0; ///< What the host calls it.
    uint64_t Serial = 0; ///< Tells it from a later one at its address.
    bool IsMapping = false;
    uint64_t Devices = ~uint64_t{0}; ///< A mask of those that may use it.
    unsigned Readers = 0;
  };

private:
  std::vector<Entry> Entries;
};

struct Launch {
  const void *Function;
  Geometry Size;
  void *Stream;
  void **Pointers;
  void **Extra = nullptr;
  bool HasClusters = false;
};

/// Calls \p Real, and records the launch if it should be.
Status observe(const Launch &L, const std::function<Status()> &Real);

/// How many of the program's streams are being captured into graphs.
extern constinit std::atomic<int> OpenCaptures;
/// Whether work on \p Stream goes into a graph, instead of running.
bool isCaptured(void *Stream);

/// Empty for a success.
std::string describeFailure(Status Result);

/// How often this process has given up waiting for the GPU.
extern constinit std::atomic<unsigned> Stalls;
/// Sends the recorder what it asks for, of the memory as a launch on \p Stream
/// would find it.
void serveMemory(Connection &Recorder,
                 const std::shared_ptr<KernelOnDevice> &Kernel, int Device,
                 void *Stream);

} // namespace coexec::record

#endif // COEXEC_RECORD_RECORDER_H
