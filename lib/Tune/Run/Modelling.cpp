//===- Modelling.cpp - Compiles candidates and asks the model -------------===//

#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Run/Parallel.h"
#include "coexec/Tune/Store/Migration.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include <atomic>

using namespace llvm;

namespace coexec::tune {
namespace {

ChosenKernels withDynamicLds(const TuningInput &Input,
                             ArrayRef<std::string> Symbols) {
  ChosenKernels All = Input.Kernels.dynamicLdsOf(Symbols);
  for (const std::string &Symbol : Symbols)
    All.try_emplace(Symbol, Input.DynamicLds);
  return All;
}

std::string keyOf(const KernelState &State, StringRef Candidate) {
  const TuningInput &Input = State.Input;
  std::string Key = join_items('\n', "model", State.Compile.digest(), Input.Gpu,
                               Candidate, Input.Spec ? Input.Spec->Kernel : "",
                               utostr(Input.DynamicLds));
  for (const auto &[Name, Bytes] : Input.Kernels.Lds)
    Key += join_items('\n', "", Name, utostr(Bytes));
  if (!State.WantsAllAlike)
    for (const std::string &Symbol : make_first_range(State.Wanted))
      Key += '\n' + Symbol;
  for (const auto &[Name, Value] : attributesOf(Candidate, 0, ""))
    if (Name == "coexec-model" || Name == "coexec-tuned")
      Key += Value + digestFilesAmong(Value);
  return digestOf(Key);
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

void addOutcome(const CompileReport &Report, Result &R) {
  const auto Own = find_if(Report.Kernels, [&](const KernelOutcome &K) {
    return K.Name == R.Kernel || K.Name == printableLines(R.Kernel);
  });
  if (Own == Report.Kernels.end()) {
    R.Reply = {JobStatus::NotRun, "the judge did not find it"};
    return;
  }
  R.Judged = Own->Judged;
  R.Checks = CodeChecks{Own->Violations};
  R.Model = Own->OursUnscaled;
  if (!R.Model && !Own->Judged.IsUnsafe)
    R.Reply.Detail = "no model: " + Own->Judged.Objection;
}

/// Adds what the IR says to stock's \p Results.
void addIrFacts(const KernelState &State, MutableArrayRef<Result> Results) {
  FrontEnd &Source = *State.Compile.Source;
  const bool MayBeTuned = any_of(Results, [&](const Result &R) {
    return !State.Input.Kernels.NeedsMatrixWork || !R.Model ||
           R.Model->HasMatrixWork;
  });
  const KernelCodes &Codes =
      MayBeTuned ? Source.kernelsInAnyBuild() : Source.kernels();
  for (Result &R : Results) {
    const KernelCode &Code = codeOf(Codes, R.Kernel);
    if (!Code.Digests.empty())
      R.IrDigests = Code.Digests;
    if (Code.OptsOut && R.isOk())
      R.Reply.Detail = OptsOut;
  }
}

bool isTunable(const Result &Baseline) {
  return Baseline.isOk() && Baseline.Reply.Detail != OptsOut;
}

/// Stock's code, against which an input's candidates are judged.
class Reference {
public:
  void set(const std::string &Stock) {
    std::call_once(Known, [&] { Code.Image = Stock; });
  }

  /// Compiles it, if stock's results came from the store.
  const CompileResult &get(const Toolchain &Tools,
                           const CompileCommand &Command) {
    std::call_once(Known, [&] { Code = Tools.compile(Command, Stock); });
    return Code;
  }

private:
  std::once_flag Known;
  CompileResult Code;
};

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
    for (const CompileTask &T : Tasks)
      References.try_emplace(T.State);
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
      if (Error E = T.State->Compile.Source->prepare()) {
        T.Results = {C.makeResult(*T.State, Stock, "")};
        T.Results[0].Reply = {JobStatus::CompileError, toString(std::move(E))};
        return finish(T);
      }
      if (!T.State->Compile.Source->mayHaveWantedKernel())
        return skip();
    }
    const std::string Key = keyOf(*T.State, T.Candidate);
    if (Error E = C.findCached(Input, T.Candidate, Key).moveInto(T.Results))
      return E;
    if (!T.Results.empty())
      return skip();
    CompileResult Code =
        C.Tools.compile(T.State->Compile, T.Candidate, T.State->Wanted);
    if (Error E = addResults(T, Code, C.makeResult(*T.State, T.Candidate, Key)))
      return E;
    T.Image = KeepImages ? std::move(Code.Image) : "";
    return finish(T);
  }

  /// Adds a copy of \p R for each kernel. A failed compile has no kernels of
  /// its own, so its failure is recorded against those of stock.
  Error addResults(CompileTask &T, const CompileResult &Code, Result R) {
    const KernelState &State = *T.State;
    const TuningInput &Input = State.Input;
    R.Reply = {Code.Status, Code.Detail};
    std::vector<KernelMetadata> Kernels;
    if (R.isOk())
      if (Error E = kernelsOf(Input, Code.Image).moveInto(Kernels)) {
        if (Input.Spec)
          return createStringError(Input.Spec->Location + ": " +
                                   toString(std::move(E)));
        R.Reply = {JobStatus::CompileError, toString(std::move(E))};
      }
    const auto Symbols =
        map_to_vector(Kernels, std::mem_fn(&KernelMetadata::Symbol));
    const ChosenKernels Wanted =
        T.Candidate == Stock ? withDynamicLds(Input, Symbols) : State.Wanted;
    CompileReport Report;
    if (R.isOk())
      if (Error E = judge(T, Code.Image, Wanted).moveInto(Report))
        R.Reply = {JobStatus::NotRun, toString(std::move(E))};
    if (!R.isOk()) {
      for (const Result &Baseline : make_filter_range(State.Results, isTunable))
        T.Results.emplace_back(R).Kernel = Baseline.Kernel;
      if (T.Results.empty())
        T.Results = {R};
      return Error::success();
    }
    R.Code = digestOf(Code.Image);
    for (const auto &[Symbol, Lds] : Wanted) {
      Result &Own = T.Results.emplace_back(R);
      Own.Kernel = Symbol;
      Own.Attributes = C.Tools.entryFor(State.Compile, T.Candidate, Lds);
      if (isCoExec(T.Candidate) && !Code.SeenByPlugin.contains(Symbol))
        Own.Reply = {JobStatus::NotRun,
                     "the plugin did not run on it; try `coexec-tune doctor`"};
      else
        addOutcome(Report, Own);
    }
    if (T.Candidate == Stock)
      addIrFacts(State, T.Results);
    return Error::success();
  }

  Expected<CompileReport> judge(const CompileTask &T, const std::string &Image,
                                const ChosenKernels &Wanted) {
    const CompileCommand &Command = T.State->Compile;
    Reference &Own = References.at(T.State);
    if (T.Candidate == Stock)
      Own.set(Image);
    const CompileResult &Theirs = Own.get(C.Tools, Command);
    if (!Theirs.isOk())
      return createStringError("stock did not compile: " + Theirs.Detail);
    return C.Tools.judge(Command, T.Candidate, Wanted, Image, Theirs.Image);
  }

  Error skip() {
    ++Completed;
    return Error::success();
  }

  Error finish(const CompileTask &T) {
    if (Error E = C.Db.add({T.Results, {}}))
      return E;
    const size_t Count = ++Completed;
    // One line stands for all the kernels of a compile.
    Result Shown = T.Results.front();
    if (T.Results.size() > 1)
      Shown.Kernel.clear();
    C.Progress(Shown, Count, Total);
    return Error::success();
  }

  const RunContext &C;
  bool KeepImages;
  std::atomic<size_t> Completed = 0;
  size_t Total = 0;
  std::map<const KernelState *, Reference> References;
};

/// Inputs that differ only in their kernel share one run of the front end.
void assignCommands(const Toolchain &Tools, MutableArrayRef<KernelState> All) {
  std::map<std::tuple<StringRef, StringRef, CommandLine>, CompileCommand>
      Shared;
  for (KernelState &State : All) {
    const TuningInput &Input = State.Input;
    CompileCommand &Command =
        Shared[{Input.Label, Input.Gpu,
                Input.Spec ? Input.Spec->Flags : CommandLine()}];
    if (!Command.Source)
      Command = Tools.commandFor(Input);
    State.Compile = Command;
  }
}

/// Drops stock's results for the kernels that are not wanted.
void chooseKernels(KernelState &State) {
  const KernelChoice &Choice = State.Input.Kernels;
  std::vector<Result> &Results = State.Results;
  if (!Results.empty() && !Results.front().isOk()) {
    if (Results.front().Reply.Detail == DefinesNoKernel &&
        (Choice.NeedsMatrixWork || !Choice.Names.empty()))
      Results.clear();
    return;
  }
  for (const Result &R : Results)
    State.Symbols.push_back(R.Kernel);
  const StringSet<> Selected(from_range, Choice.select(State.Symbols));
  erase_if(Results, [&](const Result &R) {
    return !Selected.contains(R.Kernel) ||
           (Choice.NeedsMatrixWork && R.Model && !R.Model->HasMatrixWork);
  });
  State.WantsAllAlike = Results.size() == State.Symbols.size() &&
                        Choice.Lds.empty() && all_of(Results, isTunable);
  const ChosenKernels Lds = withDynamicLds(State.Input, State.Symbols);
  for (const Result &R : make_filter_range(Results, isTunable))
    State.Wanted[R.Kernel] = Lds.at(R.Kernel);
}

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
  if (none_of(State.Results, isTunable))
    return {};
  std::vector<std::string> Names = C.Candidates.empty()
                                       ? proposeCandidates(hintsFor(C, State))
                                       : C.Candidates;
  // Whatever else is asked for, faulty stock must have a rival that verifies.
  if (any_of(State.Results,
             [](const Result &R) { return !R.violations().empty(); }) &&
      !is_contained(Names, Repaired))
    Names.emplace(Names.begin(), Repaired);
  if (const Gpu *G = findGpu(State.Input.Gpu);
      C.TriesExpertMode && G && G->HasExpertMode)
    addExpertCandidates(Names);
  return Names;
}

} // namespace

Error modelAll(const RunContext &C, MutableArrayRef<KernelState> All,
               bool KeepImages) {
  assignCommands(C.Tools, All);
  Modeller Phase(C, KeepImages);
  std::vector<CompileTask> Baselines;
  for (KernelState &State : All)
    Baselines.push_back({&State, Stock.str()});
  if (Error E = Phase.runAll(std::move(Baselines)))
    return E;
  for_each(All, chooseKernels);
  std::vector<CompileTask> Others;
  for (KernelState &State : All)
    for (const std::string &Candidate : candidatesFor(C, State))
      if (Candidate != Stock)
        Others.push_back({&State, Candidate});
  if (Error E = Phase.runAll(std::move(Others)))
    return E;
  // It is this run's request that counts, not that of a stored result's run.
  for (KernelState &State : All) {
    for (Result &R : State.Results)
      if (ignoresBarriers(R.Attributes))
        R.IsAskedForByName = !C.Candidates.empty();
    migrate(State.Results); // --require-cached takes those of any release.
  }
  return Error::success();
}

} // namespace coexec::tune
