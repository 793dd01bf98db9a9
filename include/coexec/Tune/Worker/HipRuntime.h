//===- HipRuntime.h - ROCm's libraries, loaded at run time ------*- C++ -*-===//

#ifndef COEXEC_TUNE_WORKER_HIPRUNTIME_H
#define COEXEC_TUNE_WORKER_HIPRUNTIME_H

#include "coexec/Tune/Worker/HipAbi.h"
#include "coexec/Tune/Worker/Job.h"

namespace coexec::tune {

/// An error with the status that the job's reply should have. Any other error
/// becomes JobStatus::NotRun.
class JobFailure : public llvm::ErrorInfo<JobFailure> {
public:
  JobFailure(JobStatus Status, const llvm::Twine &Detail)
      : Status(Status), Detail(Detail.str()) {}

  void log(llvm::raw_ostream &OS) const override { OS << Detail; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static inline char ID = 0;
  JobStatus Status;
  std::string Detail;
};

class HipRuntime : public hip::Api {
public:
  /// From $COEXEC_HIP_LIBRARY if that is set, or else wherever ROCm is.
  static llvm::Expected<HipRuntime> load();

  std::string version() const;
  llvm::Expected<std::vector<Device>> devices() const;
  llvm::Expected<Device> describe(int Index) const;

  /// An error that names \p Action, unless \p Result is success.
  llvm::Error check(hip::Status Result, const llvm::Twine &Action) const;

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
