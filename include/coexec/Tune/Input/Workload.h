//===- Workload.h - A recording, as the tuner sees it -----------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_WORKLOAD_H
#define COEXEC_TUNE_INPUT_WORKLOAD_H

#include "coexec/Tune/Input/KernelChoice.h"
#include "coexec/Tune/Input/LaunchFile.h"
#include "coexec/Tune/Recording/Recording.h"

namespace coexec::tune {

/// The kernels of a recording that a run is to tune.
struct Workload {
  /// Takes the kernels that \p Choice names, of one kind of GPU: that which
  /// \p Gpu runs on, if the recording has it.
  static llvm::Expected<Workload>
  read(llvm::StringRef Path, llvm::StringRef Gpu, const KernelChoice &Choice);

  /// By symbol, without a unit's ID. Kernels of one name share their entry.
  std::map<std::string, KernelLaunch> launches() const;

  /// The launches of \p Namesakes that can be replayed, not yet bound to a code
  /// object.
  std::vector<ProblemSize>
  sizesOf(llvm::ArrayRef<const RecordedKernel *> Namesakes) const;

  std::string Folder; ///< An absolute path.
  std::string Target;
  std::set<std::string> OtherTargets; ///< Recorded, but not taken.
  std::vector<RecordedKernel> Kernels;
};

/// The digest of all that a replay depends on, memory included.
std::string launchId(const RecordedKernel &Kernel, RecordedLaunch Launch);

/// Why it can only be modelled; empty if it can be replayed.
std::string whyNotReplayed(const RecordedLaunch &Launch);

/// Such as "grid 64x4, block 256, lds 8192".
std::string describeShape(const RecordedLaunch &Launch);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_WORKLOAD_H
