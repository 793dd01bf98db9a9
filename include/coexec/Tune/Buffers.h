//===- Buffers.h - A launch's inputs and outputs ----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_BUFFERS_H
#define COEXEC_TUNE_BUFFERS_H

#include "coexec/Tune/GpuSession.h"

namespace coexec::tune {

/// The same for every run and machine. \p Seed sets buffers apart.
llvm::Expected<std::string> initialContents(const Argument &A, uint64_t Seed);

/// Each buffer lies between two guard zones, which nothing may write.
class Buffers {
public:
  Buffers(GpuSession &Gpu, const Dispatch &Launch) : Gpu(Gpu), Launch(Launch) {}

  /// Also passes every argument.
  llvm::Error create();

  /// Runs \p Kernel on fresh inputs, and keeps its outputs as the right ones.
  llvm::Error record(hip::Function Kernel);
  /// Runs \p Kernel on fresh inputs, and demands the same outputs.
  llvm::Error verify(hip::Function Kernel);

private:
  struct Buffer {
    const Argument *Described;
    char *Data = nullptr;
    std::string Initial = {};
    std::string Wanted = {}; ///< Of outputs only.
  };

  llvm::Error runAfresh(hip::Function Kernel);
  llvm::Error checkGuards(const Buffer &B);

  GpuSession &Gpu;
  const Dispatch &Launch;
  std::vector<Buffer> All;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_BUFFERS_H
