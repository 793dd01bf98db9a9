//===- Campaign.cpp - What the phases of a run share ----------------------===//

#include "coexec/Tune/Campaign.h"
#include "coexec/Support/Date.h"
#include "coexec/Support/Text.h"
#include <atomic>
#include <thread>

using namespace llvm;

namespace coexec::tune {

Expected<std::vector<Result>> Campaign::recall(const Subject &S,
                                               StringRef Candidate,
                                               StringRef Problem) const {
  std::vector<Result> Found;
  if (Reuse != Matching::Fresh)
    if (Error E = Memory.answersTo(Problem).moveInto(Found))
      return std::move(E);
  const auto IsOurs = [&](const Result &R) { return R.Tools == Tools.Digest; };
  erase_if(Found, [](const Result &R) {
    return R.Answer.End == Outcome::NotRun ||
           R.Answer.End == Outcome::CompileTimeout;
  });
  if (Reuse == Matching::Strict || any_of(Found, IsOurs))
    erase_if(Found, std::not_fn(IsOurs));
  if (Found.empty() && RequireCached)
    return createStringError("--require-cached: the store has no result of '" +
                             Candidate + "' for '" + S.Path + "' on " + S.Gpu);
  // The kernels of one compile share a date.
  std::map<std::string, Result> Newest;
  for (Result &R : Found)
    if (R.Date == Found.back().Date) {
      R.Source = printableLines(S.Path);
      Newest[R.Kernel] = R;
    }
  const auto Answers = make_second_range(Newest);
  return std::vector<Result>(Answers.begin(), Answers.end());
}

Result Campaign::blank(const Subject &S, StringRef Candidate,
                       StringRef Problem) const {
  Result R;
  R.Problem = Problem;
  R.Tools = Tools.Digest;
  R.Date = currentDate();
  R.Source = printableLines(S.Path);
  R.Gpu = S.Gpu;
  R.Candidate = Candidate;
  R.Selection = attributesOf(Candidate, S.DynamicLds);
  return R;
}

Error forEachInParallel(size_t Items, size_t Threads,
                        function_ref<Error(size_t, size_t)> Task) {
  std::atomic<size_t> Next = 0;
  std::mutex Lock;
  std::optional<std::string> Failure;
  std::vector<std::thread> Pool(std::min(Threads, Items));
  for (size_t Thread = 0; Thread < Pool.size(); ++Thread)
    Pool[Thread] = std::thread([&, Thread] {
      for (size_t Item = Next++; Item < Items; Item = Next++) {
        if (Error E = Task(Thread, Item)) {
          const std::scoped_lock Held(Lock);
          Failure = Failure.value_or(toString(std::move(E)));
          Next = Items;
        }
      }
    });
  for (std::thread &Running : Pool)
    Running.join();
  return Failure ? createStringError(*Failure) : Error::success();
}

} // namespace coexec::tune
