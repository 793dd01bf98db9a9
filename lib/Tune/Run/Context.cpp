//===- Context.cpp - What the phases of a run share -----------------------===//

#include "coexec/Tune/Run/Context.h"
#include "coexec/Support/Text.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Store/Migration.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace coexec::tune {

namespace {

/// Whether the inputs decide it. Any other failure may be the machine's: a full
/// disk, a killed process, a short timeout or a GPU that another job has reset.
bool isRepeatable(const Result &R) {
  const StringRef Detail = R.Reply.Detail;
  switch (R.Reply.Status) {
  case JobStatus::Ok:
    return isCurrent(R);
  case JobStatus::WrongOutput:
  case JobStatus::GuardZone:
    return true;
  case JobStatus::NotRun:
    return Detail.starts_with(ImpossibleLaunch);
  case JobStatus::CompileError:
    // Some of LLVM's strategies crash on some kernels, every time.
    return Detail == DefinesNoKernel ||
           (R.Candidate != Stock && Detail.contains("Running pass") &&
            Detail.contains("Segmentation fault"));
  default:
    return false;
  }
}

} // namespace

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
  // One compile's results have one date, and stand or fall together. Where
  // nothing may be tried again, a failure that was final is still reported.
  StringSet<> Doubtful;
  for (const Result &R : Found)
    if (!isRepeatable(R) &&
        (!RequireCached ||
         is_contained({JobStatus::NotRun, JobStatus::CompileTimeout},
                      R.Reply.Status)))
      Doubtful.insert(R.Date);
  erase_if(Found, [&](const Result &R) { return Doubtful.contains(R.Date); });
  if (Reuse == ReusePolicy::Strict || any_of(Found, HasSameTools))
    erase_if(Found, std::not_fn(HasSameTools));
  if (Found.empty() && RequireCached)
    return createStringError("--require-cached: the store has no result of '" +
                             Candidate + "' for '" + Input.Path + "' on " +
                             Input.Gpu);
  // Keep the newest compile.
  std::map<std::string, Result> Newest;
  for (Result &R : Found)
    if (R.Date == Found.back().Date) {
      R.Source = printableLines(Input.Label);
      Newest[R.Kernel] = R;
    }
  const auto Results = make_second_range(Newest);
  return std::vector<Result>(Results.begin(), Results.end());
}

Result RunContext::makeResult(const KernelState &State, StringRef Candidate,
                              StringRef Key) const {
  const TuningInput &Input = State.Input;
  Result R;
  R.Key = Key;
  R.ToolsDigest = Tools.Digest;
  R.Date = currentDate();
  R.Source = printableLines(Input.Label);
  R.Gpu = Input.Gpu;
  R.Candidate = Candidate;
  R.Attributes = State.Source->entryFor(Candidate, {Input.DynamicLds});
  return R;
}

Error RunContext::record(const std::vector<Result> &New) {
  if (Error E = Db.add({New, {}}))
    return E;
  // One line stands for all the kernels of a compile.
  const auto Failed = find_if_not(New, std::mem_fn(&Result::isOk));
  Result Shown = Failed == New.end() ? New.front() : *Failed;
  if (count_if(New, [&](auto &R) { return R.isOk() == Shown.isOk(); }) > 1)
    Shown.Kernel.clear();
  Progress(Shown, ++Done, Total);
  return Error::success();
}

} // namespace coexec::tune
