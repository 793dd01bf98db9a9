//===- Buffers.h - A launch's inputs and outputs ----------------*- C++ -*-===//
//
// The tuner has no reference implementation, so the baseline's outputs are the
// reference. Each buffer is allocated between two guard zones:
//
//   | cb cb cb ... | the buffer | cb cb cb ... |
//
// A candidate passes if its outputs match the reference, and it leaves the
// inputs and the guard zones unchanged.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_BUFFERS_H
#define COEXEC_TUNE_WORKER_BUFFERS_H

#include "coexec/Tune/Worker/GpuSession.h"

namespace coexec::tune {

/// Deterministic across runs and machines. Give each buffer its own \p Seed.
llvm::Expected<std::string> initialContents(const Argument &A, uint64_t Seed);

/// What it finds wrong becomes the session's failure.
class Buffers {
public:
  Buffers(GpuSession &Gpu, const Dispatch &Launch) : Gpu(Gpu), Launch(Launch) {}

  /// Allocates the buffers, and sets all the kernel's arguments.
  void create();

  /// Runs \p Kernel on fresh inputs, and keeps its outputs as the reference.
  void record(hip::Function Kernel);
  /// Runs \p Kernel on fresh inputs, and compares with the reference.
  void verify(hip::Function Kernel);

private:
  struct Buffer {
    const Argument *Arg;
    char *Data = nullptr;
    std::string Initial = {};
    std::string Reference = {}; ///< Empty for an input.
  };

  void runOnFreshInputs(hip::Function Kernel);
  void checkGuards(const Buffer &B);

  GpuSession &Gpu;
  const Dispatch &Launch;
  std::vector<Buffer> All;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_BUFFERS_H
