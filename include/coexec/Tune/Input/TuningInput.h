//===- TuningInput.h - Finds the kernels to tune ----------------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_TUNINGINPUT_H
#define COEXEC_TUNE_INPUT_TUNINGINPUT_H

#include "coexec/Tune/Input/KernelChoice.h"
#include "coexec/Tune/Input/LaunchFile.h"
#include "coexec/Tune/Input/SourceFiles.h"

namespace coexec::tune {

/// A source file to compile for one GPU. With a launch spec, only the kernel
/// that it names is tuned. Without one, the chosen kernels are, and only
/// recorded ones can be timed.
struct TuningInput {
  std::string Path;
  /// What results call it: its path, with a number if a project compiles it in
  /// several ways.
  std::string Label;
  std::string Gpu; ///< A target ID.
  std::optional<ProjectCommand> Project;
  std::optional<LaunchSpec> Spec;
  KernelChoice Kernels;
  /// What the scheduler and the model assume, unless Kernels says otherwise. It
  /// is the smallest over the spec's sizes, since that allows the most waves.
  uint64_t DynamicLds = 0;

  bool isIr() const { return !Project && isIrFile(Path); }
};

struct InputRequest {
  std::vector<std::string> Paths; ///< As findSources takes them.
  std::string Project;
  /// A target ID. If it is empty, IR and a project's sources are compiled for
  /// the GPUs that they name, and the rest for InstalledGpu.
  std::string Gpu;
  std::string InstalledGpu;
  KernelChoice Kernels = {};
  /// Where there is no launch file.
  std::optional<uint64_t> DynamicLds = std::nullopt;
  bool ReadsLaunchFiles = true;
};

/// In the order of findSources. IR for another GPU is skipped if it was found
/// in a directory, and an error if it was named.
llvm::Expected<std::vector<TuningInput>>
findInputs(const InputRequest &Request);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_TUNINGINPUT_H
