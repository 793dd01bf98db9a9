//===- Modelling.cpp - Compiles candidates and asks the model -------------===//

#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Object/Input.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Run/Parallel.h"
#include "llvm/ADT/StringExtras.h"
#include <atomic>

using namespace llvm;

namespace coexec::tune {
namespace {

Expected<std::optional<ModelFigures>> figuresOf(StringRef Image,
                                                const TuningInput &Input,
                                                const KernelMetadata &Wanted,
                                                const std::string &ModelFile) {
  if (!findGpu(Input.Gpu))
    return std::nullopt;
  Expected<std::vector<Kernel>> Kernels =
      readKernels({Image, Input.Path}, {Input.Gpu, Wanted.Symbol, ModelFile});
  if (!Kernels)
    return Kernels.takeError();
  const Kernel &K = Kernels->front();
  const KernelReport Report = analyse(
      K, {std::nullopt, Wanted.StaticLds + Input.DynamicLds, false, {}});
  ModelFigures F;
  const std::vector<const LoopReport *> Outermost = Report.outermost();
  for (const LoopReport &Loop : make_pointee_range(Outermost)) {
    F.Cycles += Loop.MatrixCycles != 0 ? Loop.cycles() : 0;
    F.MatrixCycles += Loop.MatrixCycles;
  }
  F.Registers = K.VectorRegisters;
  F.ScratchBytes = K.ScratchBytes;
  F.Waves = Report.Waves.waves();
  F.Workgroups = Report.Waves.Groups;
  F.Hazards = Report.Hazards.size();
  F.HasMatrixWork = any_of(
      K.Code, [](const Instruction &I) { return I.Op.Is == Kind::Matrix; });
  return F;
}

Expected<std::vector<KernelMetadata>> kernelsOf(const TuningInput &Input,
                                                StringRef Image) {
  if (!Input.Spec)
    return readSignatures(Image);
  Expected<KernelMetadata> Named = findSignature(Image, Input.Spec->Kernel);
  if (!Named)
    return Named.takeError();
  for (const ProblemSize &Size : Input.Spec->Sizes)
    if (Error E = bindArguments(*Named, Size.Launch).takeError())
      return std::move(E);
  return std::vector{*Named};
}

JobStatus toJobStatus(CompileStatus Status) {
  switch (Status) {
  case CompileStatus::Ok:
    return JobStatus::Ok;
  case CompileStatus::Failed:
    return JobStatus::CompileError;
  case CompileStatus::TimedOut:
    return JobStatus::CompileTimeout;
  case CompileStatus::NotRun:
    return JobStatus::NotRun;
  }
  llvm_unreachable("unknown compile status");
}

/// One candidate for one input. Tasks run in parallel, so each collects its own
/// results.
struct CompileTask {
  KernelState *State;
  std::string Candidate;
  std::vector<Result> Results = {};
  std::string Image = {};
};

class Modeller {
public:
  Modeller(const RunContext &C, bool KeepImages)
      : C(C), KeepImages(KeepImages) {}

  Error runAll(std::vector<CompileTask> Tasks) {
    Total += Tasks.size();
    if (Error E = forEachInParallel(
            Tasks.size(), C.Threads,
            [&](size_t, size_t Index) { return run(Tasks[Index]); }))
      return E;
    for (CompileTask &T : Tasks) {
      append_range(T.State->Results, T.Results);
      if (KeepImages && !T.Image.empty())
        T.State->Images[T.Candidate] = std::move(T.Image);
    }
    return Error::success();
  }

private:
  Error run(CompileTask &T) {
    const TuningInput &Input = T.State->Input;
    if (T.Candidate == Stock) {
      if (Error E = C.Tools.commandFor(Input).moveInto(T.State->Compile)) {
        T.Results = {C.makeResult(Input, Stock, "")};
        T.Results[0].Reply = {JobStatus::CompileError, toString(std::move(E))};
        return finish(T);
      }
    }
    const std::string Key = digestOf(join_items(
        '\n', "model", T.State->Compile.Digest, Input.Gpu, T.Candidate,
        Input.Spec ? Input.Spec->Kernel : "", utostr(Input.DynamicLds)));
    if (Error E = C.findCached(Input, T.Candidate, Key).moveInto(T.Results))
      return E;
    // Retry a failed compile of stock: without it nothing else can be tuned,
    // and the cause, such as a full disk, may have gone.
    if (!T.Results.empty() &&
        (T.Candidate != Stock || T.Results[0].isOk() || C.RequireCached)) {
      ++Completed;
      return Error::success();
    }
    T.Results.clear();
    CompileResult Code =
        C.Tools.compile(T.State->Compile, T.Candidate, Input.DynamicLds);
    if (Error E = addResults(T, Code, C.makeResult(Input, T.Candidate, Key)))
      return E;
    T.Image = KeepImages ? std::move(Code.Image) : "";
    return finish(T);
  }

  /// Adds a copy of \p R for each kernel. A failed compile has no kernels of
  /// its own, so its failure is recorded against those of stock.
  Error addResults(CompileTask &T, const CompileResult &Code, Result R) const {
    const TuningInput &Input = T.State->Input;
    R.Reply = {toJobStatus(Code.Status), Code.Detail};
    std::vector<KernelMetadata> Kernels;
    if (R.isOk())
      if (Error E = kernelsOf(Input, Code.Image).moveInto(Kernels)) {
        if (Input.Spec)
          return createStringError(Input.Spec->Location + ": " +
                                   toString(std::move(E)));
        R.Reply = {JobStatus::CompileError, toString(std::move(E))};
      }
    if (!R.isOk()) {
      for (const Result &Baseline : T.State->Results)
        T.Results.emplace_back(R).Kernel = Baseline.Kernel;
      if (T.Results.empty())
        T.Results = {R};
    }
    R.Code = digestOf(Code.Image);
    for (const KernelMetadata &K : Kernels) {
      Result &ForKernel = T.Results.emplace_back(R);
      ForKernel.Kernel = K.Symbol;
      if (isCoExec(T.Candidate) && !Code.SeenByPlugin.contains(K.Symbol))
        ForKernel.Reply = {
            JobStatus::NotRun,
            "the plugin did not run on it; see whether the source "
            "opts out, and try `coexec-tune doctor`"};
      else if (Error E = figuresOf(Code.Image, Input, K, C.Tools.ModelFile)
                             .moveInto(ForKernel.Model))
        ForKernel.Reply.Detail = "no model: " + toString(std::move(E));
    }
    return Error::success();
  }

  Error finish(const CompileTask &T) {
    if (Error E = C.Db.add({T.Results, {}}))
      return E;
    const size_t Count = ++Completed;
    for (const Result &R : T.Results)
      C.Progress(R, Count, Total);
    return Error::success();
  }

  const RunContext &C;
  bool KeepImages;
  std::atomic<size_t> Completed = 0;
  size_t Total = 0;
};

CandidateHints hintsFor(const RunContext &C, const KernelState &State) {
  CandidateHints Hints{false, 0, C.Tools.backEndMajor(), C.Thorough};
  for (const Result &R : State.Results) {
    if (!R.Model || !R.Model->HasMatrixWork)
      continue;
    Hints.HasMatrixWork = true;
    Hints.StockRegisters =
        std::max<unsigned>(Hints.StockRegisters, R.Model->Registers);
  }
  return Hints;
}

std::vector<std::string> candidatesFor(const RunContext &C,
                                       const KernelState &State) {
  COEXEC_ASSERT(!State.Results.empty(), "stock is compiled first");
  if (!State.Results.front().isOk())
    return {};
  std::vector<std::string> Names = C.Candidates.empty()
                                       ? proposeCandidates(hintsFor(C, State))
                                       : C.Candidates;
  if (const Gpu *G = findGpu(State.Input.Gpu);
      C.TriesExpertMode && G && G->HasExpertMode)
    addExpertCandidates(Names);
  return Names;
}

} // namespace

Error modelAll(const RunContext &C, MutableArrayRef<KernelState> All,
               bool KeepImages) {
  Modeller Phase(C, KeepImages);
  std::vector<CompileTask> Baselines;
  for (KernelState &State : All)
    Baselines.push_back({&State, Stock.str()});
  if (Error E = Phase.runAll(std::move(Baselines)))
    return E;
  std::vector<CompileTask> Others;
  for (KernelState &State : All)
    for (const std::string &Candidate : candidatesFor(C, State))
      if (Candidate != Stock)
        Others.push_back({&State, Candidate});
  return Phase.runAll(std::move(Others));
}

} // namespace coexec::tune
