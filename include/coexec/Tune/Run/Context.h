//===- Context.h - What the phases of a run share ---------------*- C++ -*-===//
//
// A run has two phases. modelAll compiles every candidate and asks the timing
// model, and measureAll times the most promising ones on a GPU. Both look in
// the store first and add each new result to it at once, so a killed run
// resumes.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_RUN_CONTEXT_H
#define COEXEC_TUNE_RUN_CONTEXT_H

#include "coexec/Tune/Compile/Toolchain.h"
#include "coexec/Tune/Input/Workload.h"
#include "coexec/Tune/Store/Store.h"
#include <atomic>
#include <functional>

namespace coexec::tune {

/// Which stored results may stand in for new ones.
enum class ReusePolicy {
  Strict, ///< Those of the same compiler, plugin and tuner.
  Loose,  ///< Those of other builds too, where this one has none.
  None
};

/// What a run has found out about one input so far.
struct KernelState {
  TuningInput Input;
  std::shared_ptr<FrontEnd> Source = {};
  /// Stock's come first. Empty if it has no kernel that is wanted.
  std::vector<Result> Results = {};
  std::vector<std::string> Symbols = {}; ///< Those of the others too.
  ChosenKernels Wanted = {}; ///< Those that get the other candidates.
  bool WantsAllAlike = true; ///< No kernel is left out, or has its own LDS.
  /// Code objects by their results' digests, if there is a launch to time them
  /// with.
  std::map<std::string, std::string> Images = {};
  /// By symbol, the recorded kernels that one of the source stands for.
  std::map<std::string, std::vector<const RecordedKernel *>> Recorded = {};

  bool isRecorded() const { return !Input.Kernels.Recorded.empty(); }
  bool hasLaunches() const { return Input.Spec || isRecorded(); }

  /// Whether the source has, as a whole.
  bool hasFailed() const {
    return !Results.empty() && Results.front().Kernel.empty();
  }
};

/// Starts the detail of a kernel that the run's options do not fit.
constexpr llvm::StringRef ImpossibleLaunch = "its launch is impossible: ";

struct RunContext {
  const Toolchain &Tools;
  Store &Db;
  ReusePolicy Reuse = ReusePolicy::Strict;
  bool RequireCached = false;
  unsigned Threads = 1;
  std::vector<std::string> Candidates = {}; ///< If empty, the proposed ones.
  bool Thorough = false;
  bool TriesExpertMode = false; ///< On the GPUs that have it.

  TimingMethod Timing = {};
  unsigned Budget = 0; ///< Candidates to time for each kernel.
  Seconds GpuTimeout{};
  std::string JobDirectory = {}; ///< If set, each job is saved there.

  /// Called, from any thread, with each result that was not in the store.
  std::function<void(const Result &, size_t Done, size_t Total)> Progress = {};
  std::atomic<size_t> Done = 0; ///< Of the present phase's compiles or timings.
  size_t Total = 0;

  const Workload *Recorded = nullptr;
  std::function<void(const llvm::Twine &)> Warn = {}; ///< Set with Recorded.
  bool IsShard = false; ///< Other runs have the rest of the sources.

  /// The newest reusable results with \p Key, one for each kernel. They get
  /// \p Input's label, since the source may have moved.
  llvm::Expected<std::vector<Result>> findCached(const TuningInput &Input,
                                                 llvm::StringRef Candidate,
                                                 llvm::StringRef Key) const;
  /// A result that still lacks its kernel and its reply.
  Result makeResult(const KernelState &State, llvm::StringRef Candidate,
                    llvm::StringRef Key) const;
  /// Stores the new results of one compile or timing, and reports progress.
  llvm::Error record(const std::vector<Result> &New);
};

} // namespace coexec::tune

#endif // COEXEC_TUNE_RUN_CONTEXT_H
