//===- TuningInput.h - Finds the kernels to tune ----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_TUNINGINPUT_H
#define COEXEC_TUNE_INPUT_TUNINGINPUT_H

#include "coexec/Tune/Input/LaunchFile.h"

namespace coexec::tune {

/// A source file to compile for one GPU. With a launch spec, only the kernel
/// that it names is tuned. Without one, every kernel is, under the model alone.
struct TuningInput {
  std::string Path;
  std::string Gpu;
  std::optional<LaunchSpec> Spec;
  /// What the scheduler and the model assume. It is the smallest over the
  /// spec's sizes, since that allows the most waves.
  uint64_t DynamicLds = 0;

  bool isIr() const;
};

struct InputRequest {
  std::vector<std::string> Paths; ///< Files, or directories to search.
  /// If empty, IR is compiled for the GPU that it names, and the rest for
  /// InstalledGpu.
  std::string Gpu;
  std::string InstalledGpu;
  uint64_t DynamicLds = 0; ///< Where there is no launch file.
};

/// Sorted by path, so that shards on different machines agree. IR for another
/// GPU is skipped if it was found in a directory, and an error if it was named.
llvm::Expected<std::vector<TuningInput>>
findInputs(const InputRequest &Request);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_TUNINGINPUT_H
