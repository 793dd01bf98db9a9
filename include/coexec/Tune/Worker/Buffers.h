//===- Buffers.h - The buffers of a launch file -----------------*- C++ -*-===//
//
// A candidate passes if its outputs match the reference within the tolerance,
// and it leaves the inputs and the guard zones unchanged.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_WORKER_BUFFERS_H
#define COEXEC_TUNE_WORKER_BUFFERS_H

#include "coexec/Tune/Worker/LaunchMemory.h"

namespace coexec::tune {

/// Deterministic across runs and machines. Give each buffer its own \p Seed.
llvm::Expected<std::string> initialContents(const Argument &A, uint64_t Seed);

class Buffers : public LaunchMemory {
public:
  Buffers(GpuSession &Gpu, const Dispatch &Launch) : Gpu(Gpu), Launch(Launch) {}

  void create() override;
  void record(hip::Function Kernel) override;
  void verify(hip::Function Kernel) override;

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
