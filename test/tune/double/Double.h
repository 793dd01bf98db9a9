//===- Double.h - A stand-in for libamdhip64 and roctx ----------*- C++ -*-===//
//
// It is built on HIP's own headers, and HIP programs link with it. The tests'
// interpreter executes their kernels, on a made-up clock. As on a discrete GPU,
// the host cannot touch device memory.
//
// $HIP_DOUBLE has settings such as "devices=gfx950,gfx950 noise=0.01":
//
//   devices=GPU,...    There are none without it.
//   microseconds=N     What each launch takes, whatever it executes.
//   slowdown=N         Multiplies what it takes.
//   noise, drift, negative   Disturb the clock.
//   streams=lazy       Work runs only when something waits for it.
//   order=random       Workgroups run in another order at each launch.
//   addresses=ignored  hipMemAddressReserve takes no hint.
//   unlucky=FILE       Nor does it in the process that removes FILE.
//   backing=FOLDER     Device memory is in files there.
//   memory=N           Allocations may total only N bytes.
//   malloc=refused     hipMalloc finds no room, though other calls do.
//   pageable=1         Kernels reach all the host's memory, as on an APU.
//   lds=N              The bytes of LDS that a workgroup may have.
//
// Each code object may have its own after "script:", such as "speed=2
// fault=hang". twice.hip's kernel is only pretended, and has more faults.
// $HIP_DOUBLE_LOG names a file that gets a line for each launch.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_TUNE_DOUBLE_H
#define COEXEC_TEST_TUNE_DOUBLE_H

#include <hip/hip_runtime_api.h>
// It needs the header above.
#include <hip/hip_ext.h>

#include "Dispatch.h"
#include <map>
#include <mutex>

namespace coexec::hipdouble {

std::string valueIn(const std::string &Settings, const std::string &Name);
std::string setting(const std::string &Name);
double number(const std::string &Text, double Default = 0);
void note(const std::string &What);

/// The GPU of this thread's device.
std::string currentGpu();

struct Clock {
  double Microseconds = 0;
  double Heat = 1;
  /// These two draw from one seeded sequence.
  double noise();
  bool glitches();
};
Clock &deviceClock();

/// Makes every later call fail, as a fault on the GPU does.
void poison(hipError_t Fault);

/// For state that programs use from their own constructors and destructors.
template <typename T> T &immortal() {
  static T *const Only = new T;
  return *Only;
}

/// Runs the body of one of HIP's functions, under the only lock. A failure
/// becomes this thread's last error, which stays as it does in ROCm 7.
hipError_t call(llvm::function_ref<hipError_t()> Body);
/// Lets other threads call meanwhile.
void sleepUnlocked();

hipError_t allocate(void **Address, size_t Bytes, bool IsSeenByHost = false);
hipError_t release(void *Address);
/// Leaves an address of the host's as it is.
uint8_t *storageOf(const void *Address);
void copy(void *To, const void *From, size_t Bytes);
/// All that a kernel may touch.
std::vector<execute::Region> visibleMemory();

/// Returns false if it has to wait, and is then tried again.
using Work = std::function<bool()>;
hipError_t enqueue(hipStream_t Stream, Work Next);
hipError_t recordEvent(hipEvent_t Event, hipStream_t Stream);
/// Like all calls that wait, these fail and spoil any capture that is open,
/// unless the thread is in the relaxed mode.
hipError_t synchronize(hipStream_t Stream);
hipError_t synchronizeDevice();
/// In the functions whose names end in _spt, null is the thread's own stream.
inline hipStream_t perThread(hipStream_t Stream) {
  return Stream ? Stream : hipStreamPerThread;
}

/// Null if no kernel was registered with that address.
hipFunction_t functionOf(const void *HostFunction);

} // namespace coexec::hipdouble

// These are HIP's names.
// NOLINTBEGIN(readability-identifier-naming)
struct ihipModuleSymbol_t {
  std::string Name;
  std::string Script;
  /// Null for the kernel that is pretended.
  std::unique_ptr<coexec::execute::Program> Code;
};
// NOLINTEND(readability-identifier-naming)

#endif // COEXEC_TEST_TUNE_DOUBLE_H
