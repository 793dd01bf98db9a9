//===- KernelChoice.h - Which of a source's kernels to tune -----*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_KERNELCHOICE_H
#define COEXEC_TUNE_INPUT_KERNELCHOICE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <set>
#include <vector>

namespace coexec::tune {

/// The part of a launch that decides how many waves share a SIMD.
struct WorkgroupShape {
  uint64_t DynamicLds = 0;
  uint64_t BlockSize = 0;

  auto operator<=>(const WorkgroupShape &) const = default;
};

/// The bytes of each of a launch's arguments. A pointer has none unless it is
/// null, so that they are the same wherever the memory is.
using ArgumentValues = std::vector<std::string>;

/// What the scheduler and the judge are told of a kernel's launches.
struct KernelLaunch {
  /// The least of any launch, since that allows the most waves.
  uint64_t DynamicLds = 0;
  std::set<WorkgroupShape> Shapes = {};    ///< Those that a recording has.
  std::set<ArgumentValues> Arguments = {}; ///< Likewise.

  /// The one that all shapes have, or else 0.
  uint64_t blockSize() const;
  /// For a key.
  std::string describeRecorded() const;
};

/// By symbol.
using ChosenKernels = std::map<std::string, KernelLaunch>;

/// Every name is as findKernels takes it.
struct KernelChoice {
  /// False only if the preprocessed source \p Text can have no wanted kernel,
  /// which saves compiling it.
  bool mayBeIn(llvm::StringRef Text) const;

  /// Those of a source's \p Symbols that are recorded, or that the names
  /// select.
  std::vector<std::string> select(llvm::ArrayRef<std::string> Symbols) const;

  /// For each of \p Symbols, the recorded launch, or the LDS of the last name
  /// in Lds that fits it, or else \p DefaultLds.
  ChosenKernels launchesOf(llvm::ArrayRef<std::string> Symbols,
                           uint64_t DefaultLds) const;

  std::vector<std::string> Names = {}; ///< If empty, all.
  std::vector<std::pair<std::string, uint64_t>> Lds = {};
  /// For a source that was found rather than named.
  bool NeedsMatrixWork = false;
  /// Without a unit's ID. If there are any, the rest does not count.
  ChosenKernels Recorded = {};
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_KERNELCHOICE_H
