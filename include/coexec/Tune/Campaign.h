//===- Campaign.h - What the phases of a run share --------------*- C++ -*-===//

#ifndef COEXEC_TUNE_CAMPAIGN_H
#define COEXEC_TUNE_CAMPAIGN_H

#include "coexec/Tune/Store.h"
#include "coexec/Tune/Toolchain.h"
#include <functional>

namespace coexec::tune {

enum class Matching {
  Strict,
  Loose, ///< Results of other compilers and plugin builds will do.
  Fresh
};

struct Campaign {
  const Toolchain &Tools;
  Store &Memory;
  Matching Reuse = Matching::Strict;
  bool RequireCached = false;
  unsigned Threads = 1;
  std::vector<std::string> Candidates = {}; ///< Empty: the usual ones.
  bool Thorough = false;

  Method How = {};
  unsigned Budget = 4; ///< Candidates to time for each kernel.
  Seconds GpuTimeout{30};
  std::string JobDirectory = {};

  /// Hears, from any thread, of each result that was not in the store.
  std::function<void(const Result &, size_t Done, size_t Total)> Progress = {};

  /// The newest usable answers to \p Problem, one for each kernel. They take
  /// \p S's name, since a source may move.
  llvm::Expected<std::vector<Result>> recall(const Subject &S,
                                             llvm::StringRef Candidate,
                                             llvm::StringRef Problem) const;
  /// A result with all but its kernel and outcome.
  Result blank(const Subject &S, llvm::StringRef Candidate,
               llvm::StringRef Problem) const;
};

/// A subject on its way through a run.
struct Work {
  Subject What;
  Recipe How = {};
  std::vector<Result> Results = {};               ///< Stock's first.
  std::map<std::string, std::string> Images = {}; ///< By candidate.
};

/// Calls \p Task with a thread's number and an item's, until one call fails.
llvm::Error
forEachInParallel(size_t Items, size_t Threads,
                  llvm::function_ref<llvm::Error(size_t, size_t)> Task);

/// Compiles and models every candidate.
llvm::Error modelAll(const Campaign &C, llvm::MutableArrayRef<Work> All,
                     bool KeepImages);

/// Times each kernel's shortlist on one of \p Devices.
llvm::Error measureAll(const Campaign &C, llvm::MutableArrayRef<Work> All,
                       llvm::ArrayRef<Device> Devices);

/// \p Candidate against stock at one size. Compiles what \p W lacks.
llvm::Expected<Job> makeJob(const Toolchain &Tools, Work &W, const Size &At,
                            llvm::StringRef Candidate, const Method &How);

} // namespace coexec::tune

#endif // COEXEC_TUNE_CAMPAIGN_H
