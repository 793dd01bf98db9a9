//===- GpuSession.h - HIP resources of one job ------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_GPUSESSION_H
#define COEXEC_TUNE_WORKER_GPUSESSION_H

#include "coexec/Tune/Worker/HipRuntime.h"
#include <functional>

namespace coexec::tune {

/// Called with true before each wait for the GPU, and with false after it.
using BusySignal = std::function<void(bool Busy)>;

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
  void upload(char *To, llvm::StringRef Bytes);
  std::string download(const char *From, uint64_t Bytes);

  /// Puts the low bytes of \p Bits where the kernel expects \p A.
  void setArgument(const Argument &A, uint64_t Bits);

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
  std::string Arguments; ///< The kernarg segment.
  hip::Stream Stream = nullptr;
  hip::Event Start = nullptr;
  hip::Event Stop = nullptr;
  char *FlushBuffer = nullptr;
  std::vector<void *> Allocations;
  std::vector<hip::Module> Modules;
  /// Some runtimes go on reading an image after they have loaded it.
  std::vector<std::unique_ptr<std::string>> Images;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_GPUSESSION_H
