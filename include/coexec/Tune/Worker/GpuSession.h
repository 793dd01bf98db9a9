//===- GpuSession.h - HIP resources of one job ------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_GPUSESSION_H
#define COEXEC_TUNE_WORKER_GPUSESSION_H

#include "coexec/Tune/Worker/HipRuntime.h"
#include <functional>

namespace coexec::tune {

/// Called with true before each wait for the GPU, and with false after it.
using BusySignal = std::function<void(bool Busy)>;

/// Holds what one job needs on the current device.
class GpuSession {
public:
  GpuSession(const HipRuntime &Hip, const Device &Dev, BusySignal Signal)
      : Hip(Hip), Dev(Dev), Signal(std::move(Signal)) {}

  llvm::Error open(const Dispatch &NewLaunch);
  /// Not a destructor, since after a fault these calls may never return.
  void close();

  llvm::Expected<hip::Function> load(const KernelImage &Code);
  llvm::Expected<char *> allocate(uint64_t Bytes);
  llvm::Error upload(char *To, llvm::StringRef Bytes);
  llvm::Expected<std::string> download(const char *From, uint64_t Bytes);

  /// Puts the low bytes of \p Bits where the kernel expects \p A.
  void setArgument(const Argument &A, uint64_t Bits);

  /// Launches \p Kernel that many times, and returns the mean microseconds. HIP
  /// can report 0 or less for a very short interval.
  llvm::Expected<double> time(hip::Function Kernel, unsigned Launches,
                              bool Cold);

private:
  llvm::Error createEvent(hip::Event &Created);
  llvm::Error flushCaches();
  llvm::Error enqueue(hip::Function Kernel, unsigned Launches);
  llvm::Error launch(hip::Function Kernel, hip::Event Before, hip::Event After);

  const HipRuntime &Hip;
  const Device &Dev;
  BusySignal Signal;
  Dispatch Launch;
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
