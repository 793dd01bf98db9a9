//===- Subject.h - What there is to tune ------------------------*- C++ -*-===//

#ifndef COEXEC_TUNE_SUBJECT_H
#define COEXEC_TUNE_SUBJECT_H

#include "coexec/Tune/LaunchFile.h"

namespace coexec::tune {

/// The kernel that a launch file describes, or else all those of a source file.
struct Subject {
  std::string Path;
  std::string Gpu;
  std::optional<LaunchPlan> Plan;
  /// The least of any size, which leaves room for the most waves.
  uint64_t DynamicLds = 0;

  bool isIr() const;
};

struct SuiteRequest {
  std::vector<std::string> Paths; ///< Files, or directories to search.
  std::string Gpu;                ///< Empty: as the IR says, or else Present.
  std::string Present;
  uint64_t DynamicLds = 0; ///< Where there is no launch file.
};

/// In the same order on every machine. Under a directory, IR for another GPU
/// than the one asked for is left out.
llvm::Expected<std::vector<Subject>> findSubjects(const SuiteRequest &Asked);

} // namespace coexec::tune

#endif // COEXEC_TUNE_SUBJECT_H
