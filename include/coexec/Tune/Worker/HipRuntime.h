//===- HipRuntime.h - ROCm's libraries, loaded at run time ------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_HIPRUNTIME_H
#define COEXEC_TUNE_WORKER_HIPRUNTIME_H

#include "coexec/Tune/Worker/HipAbi.h"
#include "coexec/Tune/Worker/Job.h"

namespace coexec::tune {

class HipRuntime : public hip::Api {
public:
  /// From $COEXEC_HIP_LIBRARY if that is set, or else wherever ROCm is.
  static llvm::Expected<HipRuntime> load();

  std::string version() const;
  llvm::Expected<std::vector<Device>> devices() const;
  llvm::Expected<Device> describe(int Index) const;

  /// Says that \p Action ended in \p Result.
  std::string explain(hip::Status Result, const llvm::Twine &Action) const {
    return (GetErrorName(Result) + (" while " + Action)).str();
  }

private:
  size_t ArchNameOffset = 0;
};

/// Turns rocprofv3's collection on and off, for the whole process.
class ProfilerControl {
public:
  static llvm::Expected<ProfilerControl> load();

  void resume() const { Resume(0); }
  void pause() const { Pause(0); }

private:
  int (*Resume)(uint64_t Thread) = nullptr;
  int (*Pause)(uint64_t Thread) = nullptr;
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_WORKER_HIPRUNTIME_H
