//===- Modelling.cpp - Compiles candidates and asks the model -------------===//

#include "coexec/Analyze/Input.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Campaign.h"
#include "coexec/Tune/Signature.h"
#include "llvm/ADT/StringExtras.h"
#include <atomic>

using namespace llvm;

namespace coexec::tune {
namespace {

Expected<std::optional<Figures>> figuresOf(StringRef Image, const Subject &S,
                                           const Signature &Wanted) {
  if (!findGpu(S.Gpu))
    return std::nullopt;
  Expected<std::vector<Kernel>> Kernels =
      readKernels({Image, S.Path}, {S.Gpu, Wanted.Symbol, ""});
  if (!Kernels)
    return Kernels.takeError();
  const Kernel &K = Kernels->front();
  const KernelReport Report =
      analyse(K, {std::nullopt, Wanted.StaticLds + S.DynamicLds});
  Figures F;
  for (const LoopReport &Loop : Report.Loops) {
    F.Cycles += Loop.MatrixCycles != 0 ? Loop.cycles() : 0;
    F.MatrixCycles += Loop.MatrixCycles;
  }
  F.Registers = K.VectorRegisters;
  F.ScratchBytes = K.ScratchBytes;
  F.Waves = Report.Waves.waves();
  F.Hazards = Report.Hazards.size();
  F.HasMatrixWork = any_of(
      K.Code, [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
  return F;
}

Expected<std::vector<Signature>> kernelsOf(const Subject &S, StringRef Image) {
  if (!S.Plan)
    return readSignatures(Image);
  Expected<Signature> Named = findSignature(Image, S.Plan->Kernel);
  if (!Named)
    return Named.takeError();
  for (const Size &At : S.Plan->Sizes)
    if (Error E = Named->bind(At.Launch).takeError())
      return std::move(E);
  return std::vector{*Named};
}

/// One compile.
struct Task {
  Work *Owner;
  std::string Candidate;
  std::vector<Result> Results = {};
  std::string Image = {};
};

class Modeller {
public:
  Modeller(const Campaign &C, bool KeepImages) : C(C), KeepImages(KeepImages) {}

  Error runAll(std::vector<Task> Tasks) {
    Total += Tasks.size();
    if (Error E = forEachInParallel(
            Tasks.size(), C.Threads,
            [&](size_t, size_t Index) { return run(Tasks[Index]); }))
      return E;
    for (Task &T : Tasks) {
      append_range(T.Owner->Results, T.Results);
      if (KeepImages && !T.Image.empty())
        T.Owner->Images[T.Candidate] = std::move(T.Image);
    }
    return Error::success();
  }

private:
  Error run(Task &T) {
    const Subject &S = T.Owner->What;
    if (T.Candidate == Stock) {
      if (Error E = C.Tools.recipeFor(S).moveInto(T.Owner->How)) {
        T.Results = {C.blank(S, Stock, "")};
        T.Results[0].Answer = {Outcome::CompileError, toString(std::move(E))};
        return finish(T);
      }
    }
    const std::string Problem = digestOf(
        join_items('\n', "model", T.Owner->How.Digest, S.Gpu, T.Candidate,
                   S.Plan ? S.Plan->Kernel : "", utostr(S.DynamicLds)));
    if (Error E = C.recall(S, T.Candidate, Problem).moveInto(T.Results))
      return E;
    // What stopped stock's compile, such as a full disk, may have passed.
    if (!T.Results.empty() &&
        (T.Candidate != Stock || T.Results[0].isOk() || C.RequireCached)) {
      ++Done;
      return Error::success();
    }
    T.Results.clear();
    Compiled Code = C.Tools.compile(T.Owner->How, T.Candidate, S.DynamicLds);
    if (Error E = describe(T, Code, C.blank(S, T.Candidate, Problem)))
      return E;
    T.Image = KeepImages ? std::move(Code.Image) : "";
    return finish(T);
  }

  static Error describe(Task &T, const Compiled &Code, Result R) {
    const Subject &S = T.Owner->What;
    R.Answer = {Code.End, Code.Detail};
    std::vector<Signature> Kernels;
    if (R.isOk())
      if (Error E = kernelsOf(S, Code.Image).moveInto(Kernels)) {
        if (S.Plan)
          return createStringError(S.Plan->Place + ": " +
                                   toString(std::move(E)));
        R.Answer = {Outcome::CompileError, toString(std::move(E))};
      }
    if (!R.isOk()) {
      for (const Result &Baseline : T.Owner->Results)
        T.Results.emplace_back(R).Kernel = Baseline.Kernel;
      if (T.Results.empty())
        T.Results = {R};
    }
    R.Code = digestOf(Code.Image);
    for (const Signature &K : Kernels) {
      Result &Own = T.Results.emplace_back(R);
      Own.Kernel = K.Symbol;
      if (isOurs(T.Candidate) && !Code.pluginSaw(K.Symbol))
        Own.Answer = {Outcome::NotRun,
                      "the plugin did not run on it; see whether the source "
                      "opts out, and try `coexec-tune doctor`"};
      else if (Error E = figuresOf(Code.Image, S, K).moveInto(Own.Model))
        Own.Answer.Detail = "no model: " + toString(std::move(E));
    }
    return Error::success();
  }

  Error finish(const Task &T) {
    if (Error E = C.Memory.add({T.Results, {}}))
      return E;
    const size_t Count = ++Done;
    for (const Result &R : T.Results)
      C.Progress(R, Count, Total);
    return Error::success();
  }

  const Campaign &C;
  bool KeepImages;
  std::atomic<size_t> Done = 0;
  size_t Total = 0;
};

std::vector<std::string> candidatesFor(const Campaign &C, const Work &W) {
  if (!W.Results.front().isOk())
    return {};
  if (!C.Candidates.empty())
    return C.Candidates;
  Prospects Given{false, 0, C.Tools.Major, C.Thorough};
  for (const Result &R : W.Results) {
    if (!R.Model || !R.Model->HasMatrixWork)
      continue;
    Given.HasMatrixWork = true;
    Given.StockRegisters =
        std::max<unsigned>(Given.StockRegisters, R.Model->Registers);
  }
  return proposeCandidates(Given);
}

} // namespace

Error modelAll(const Campaign &C, MutableArrayRef<Work> All, bool KeepImages) {
  Modeller Phase(C, KeepImages);
  std::vector<Task> Baselines;
  for (Work &W : All)
    Baselines.push_back({&W, Stock.str()});
  if (Error E = Phase.runAll(std::move(Baselines)))
    return E;
  std::vector<Task> Others;
  for (Work &W : All)
    for (const std::string &Candidate : candidatesFor(C, W))
      if (Candidate != Stock)
        Others.push_back({&W, Candidate});
  return Phase.runAll(std::move(Others));
}

} // namespace coexec::tune
