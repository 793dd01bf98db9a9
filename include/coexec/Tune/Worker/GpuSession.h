//===- GpuSession.h - HIP resources of one job ------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_GPUSESSION_H
#define COEXEC_TUNE_WORKER_GPUSESSION_H

#include "coexec/Tune/Worker/HipRuntime.h"
#include <functional>

namespace coexec::tune {

/// Called with true before each wait for the GPU, and with false after it.
using BusySignal = std::function<void(bool Busy)>;

struct AddressRange {
  uint64_t Start = 0;
  uint64_t End = 0;

  uint64_t bytes() const { return End - Start; }
};

/// Holds what one job needs on a device. After a fault, a call of HIP may never
/// return. So it keeps the first failure, and from then on its methods do
/// nothing, and return null, 0 or no bytes.
class GpuSession {
public:
  GpuSession(const HipRuntime &Hip, const Dispatch &Launch, BusySignal Signal)
      : Hip(Hip), Launch(Launch), Signal(std::move(Signal)) {}

  /// \p Gpu is what the job's code is for.
  void open(int DeviceIndex, const std::string &Gpu);
  void close();

  bool isOk() const { return Failure.Status == JobStatus::Ok; }
  void fail(JobStatus Status, const llvm::Twine &Detail);

  hip::Function load(const KernelImage &Code);
  char *allocate(uint64_t Bytes);
  /// Returns null, and does not fail, if the GPU has no room.
  char *tryToAllocate(uint64_t Bytes);
  /// Allocates memory at just those addresses, which are whole multiples of
  /// HIP's granularity. If HIP withholds any, it allocates none, and says why.
  llvm::Error allocateAt(llvm::ArrayRef<AddressRange> Ranges);
  /// The variable in \p Kernel's code object, which is empty if it has none.
  AddressRange findVariable(hip::Function Kernel, const std::string &Symbol);
  void upload(char *To, llvm::StringRef Bytes);
  /// Within the GPU. Call finishCopies() before the next launch.
  void copy(char *To, const char *From, uint64_t Bytes);
  void finishCopies();
  void clear(char *To, uint64_t Bytes);
  std::string download(const char *From, uint64_t Bytes);

  /// Puts the low bytes of \p Bits where the kernel expects \p A.
  void setArgument(const Argument &A, uint64_t Bits);
  /// Sets the arguments up to the hidden ones. \p ExactItems replaces the grid,
  /// whose last workgroups may then be partial.
  void setLaunch(llvm::StringRef Explicit, llvm::ArrayRef<uint64_t> ExactItems);

  /// Tells the tuner that long work on the host is getting on.
  void reportProgress() { Signal(false); }

  /// Takes at once the memory that the first cold launch would take.
  void allocateFlushBuffer();
  /// Launches \p Kernel that many times, and returns the mean microseconds. HIP
  /// can report 0 or less for a very short interval.
  double time(hip::Function Kernel, unsigned Launches, bool Cold);

  JobReply Failure;

private:
  void call(const llvm::Twine &Action, auto Function, auto... Given);
  void flushCaches();
  void enqueue(hip::Function Kernel, unsigned Launches);
  void launch(hip::Function Kernel, hip::Event Before, hip::Event After);

  const HipRuntime &Hip;
  const Dispatch &Launch;
  BusySignal Signal;
  Device Dev;
  std::string Arguments;       ///< The kernarg segment.
  std::vector<uint64_t> Items; ///< Along X, Y and Z.
  hip::Stream Stream = nullptr;
  hip::Event Start = nullptr;
  hip::Event Stop = nullptr;
  char *FlushBuffer = nullptr;
  std::vector<void *> Allocations;
  std::vector<std::pair<AddressRange, hip::PhysicalMemory>> Mappings;
  std::vector<std::pair<hip::Function, hip::Module>> Modules;
  /// Some runtimes go on reading an image after they have loaded it.
  std::vector<std::unique_ptr<std::string>> Images;
};

inline char *pointerTo(uint64_t Address) {
  return reinterpret_cast<char *>(Address); // NOLINT(performance-no-int-to-ptr)
}

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_GPUSESSION_H
