//===- Context.cpp - What the phases of a run share -----------------------===//

#include "coexec/Tune/Run/Context.h"
#include "coexec/Support/Date.h"
#include "coexec/Support/Text.h"

using namespace llvm;

namespace coexec::tune {

Expected<std::vector<Result>> RunContext::findCached(const TuningInput &Input,
                                                     StringRef Candidate,
                                                     StringRef Key) const {
  std::vector<Result> Found;
  if (Reuse != ReusePolicy::None)
    if (Error E = Db.findByKey(Key).moveInto(Found))
      return std::move(E);
  const auto HasSameTools = [&](const Result &R) {
    return R.ToolsDigest == Tools.Digest;
  };
  // These failures may not happen again, so they are never reused.
  erase_if(Found, [](const Result &R) {
    return R.Reply.Status == JobStatus::NotRun ||
           R.Reply.Status == JobStatus::CompileTimeout;
  });
  if (Reuse == ReusePolicy::Strict || any_of(Found, HasSameTools))
    erase_if(Found, std::not_fn(HasSameTools));
  if (Found.empty() && RequireCached)
    return createStringError("--require-cached: the store has no result of '" +
                             Candidate + "' for '" + Input.Path + "' on " +
                             Input.Gpu);
  // Keep the newest compile. It has one result for each kernel, with one date.
  std::map<std::string, Result> Newest;
  for (Result &R : Found)
    if (R.Date == Found.back().Date) {
      R.Source = printableLines(Input.Path);
      Newest[R.Kernel] = R;
    }
  const auto Results = make_second_range(Newest);
  return std::vector<Result>(Results.begin(), Results.end());
}

Result RunContext::makeResult(const TuningInput &Input, StringRef Candidate,
                              StringRef Key) const {
  Result R;
  R.Key = Key;
  R.ToolsDigest = Tools.Digest;
  R.Date = currentDate();
  R.Source = printableLines(Input.Path);
  R.Gpu = Input.Gpu;
  R.Candidate = Candidate;
  R.Attributes = attributesOf(Candidate, Input.DynamicLds, Tools.ModelFile);
  return R;
}

} // namespace coexec::tune
