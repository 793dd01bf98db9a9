//===- LaunchMemory.h - The memory that a job runs on -----------*- C++ -*-===//
//
// The tuner has no reference implementation, so the baseline's results are the
// reference. Each buffer lies between two guard zones, which no build may
// write:
//
//   | cb cb cb ... | the buffer | cb cb cb ... |
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_LAUNCHMEMORY_H
#define COEXEC_TUNE_WORKER_LAUNCHMEMORY_H

#include "coexec/Tune/Worker/GpuSession.h"

namespace coexec::tune {

/// Wide enough to catch an overrun by a whole row of 65536 floats.
constexpr uint64_t GuardBytes = 256 << 10;
/// Not a byte that a stray store of 0 or -1 would leave unchanged.
constexpr char GuardPattern = '\xcb';

/// What it finds wrong becomes the session's failure.
class LaunchMemory {
public:
  virtual ~LaunchMemory() = default;

  /// Allocates the buffers, and sets all the kernel's arguments.
  virtual void create() = 0;

  /// Runs the baseline on fresh inputs, and keeps its results as the reference.
  virtual void record(hip::Function Kernel) = 0;
  /// Runs a second copy of the baseline, to see whether the reference holds.
  virtual void repeat(hip::Function Kernel) { verify(Kernel); }
  /// Runs \p Kernel on fresh inputs, and compares with the reference.
  virtual void verify(hip::Function Kernel) = 0;

  /// Whether a launch may follow another with no reset() between them.
  virtual bool allowsBatches() const { return true; }
  /// Makes the memory fit for one more timed launch of that kernel.
  virtual void reset(hip::Function) {}

  /// Why a wrong candidate might pass verify(), if it might.
  virtual std::optional<std::string> uncompared() const { return std::nullopt; }
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_LAUNCHMEMORY_H
