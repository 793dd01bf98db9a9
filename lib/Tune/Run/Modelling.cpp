//===- Modelling.cpp - Compiles candidates and asks the model -------------===//

#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Object/Interface.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Compile/Marks.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Run/Figures.h"
#include "coexec/Tune/Run/Parallel.h"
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

/// Without a launch file, a size of 0 only means that the user gave none.
ChosenKernels knownLds(const TuningInput &Input, const KernelCodes &Codes,
                       ChosenKernels Lds) {
  std::erase_if(Lds, [&](const auto &Entry) {
    return !Input.Spec && Entry.second == 0 &&
           !codeOf(Codes, Entry.first).HasOnlyStaticLds;
  });
  return Lds;
}

std::string keyOf(const KernelState &State, StringRef Candidate) {
  const TuningInput &Input = State.Input;
  std::string Key = join_items('\n', "model", State.Compile.digest(), Input.Gpu,
                               Candidate, Input.Spec ? Input.Spec->Kernel : "",
                               utostr(Input.DynamicLds));
  for (const auto &[Name, Bytes] : Input.Kernels.Lds)
    Key += join_items('\n', "", Name, utostr(Bytes));
  for (const std::string &Symbol : make_first_range(State.Only))
    Key += '\n' + Symbol;
  for (const auto &[Name, Value] : attributesOf(Candidate, 0, ""))
    if (Name == "coexec-model" || Name == "coexec-tuned")
      Key += Value + digestFilesAmong(Value);
  return digestOf(Key);
}

/// An older plugin refuses the settings and the orderings that came after it.
bool isUnknownToPlugin(const CompileResult &Code) {
  const StringRef Detail = Code.Detail;
  return Code.Status == CompileStatus::Failed &&
         (Detail.contains("', but must be ") ||
          Detail.contains("' is not a setting") ||
          Detail.contains("Unknown command line argument '-coexec-"));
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

/// Stock is the user's own build, with the strategy that its flags or its
/// source choose.
void noteOwnChoices(const FrontEnd &Source, MutableArrayRef<Result> Results) {
  const std::set<std::string> OptedOut = Source.optedOutKernels();
  for (Result &R : Results) {
    if (!Source.ownStrategy().empty())
      R.Attributes[StrategyAttribute.str()] = Source.ownStrategy();
    if (OptedOut.contains(R.Kernel))
      R.Reply.Detail = OptsOut;
  }
}

/// The winners are for the candidates' compiler, so it is its IR that counts.
void addIrDigests(const KernelState &State, MutableArrayRef<Result> Results) {
  FrontEnd &Source = *State.Compile.ForCandidates;
  if (CommandLine Unused; Source.run(Unused).Status != CompileStatus::Ok)
    return;
  const bool MayBeTuned = any_of(Results, [&](const Result &R) {
    return !State.Input.Kernels.NeedsMatrixWork || !R.Model ||
           R.Model->HasMatrixWork;
  });
  const KernelCodes &Codes =
      MayBeTuned ? Source.kernelsInAnyBuild() : Source.kernels();
  for (Result &R : Results)
    if (const KernelCode &Code = codeOf(Codes, R.Kernel); !Code.Digests.empty())
      R.IrDigests = Code.Digests;
}

bool isTunable(const Result &Baseline) {
  return Baseline.isOk() && Baseline.Reply.Detail != OptsOut;
}

/// What an input's candidates must agree with in symbols, arguments and modes:
/// the stock code of their own compiler.
class Reference {
public:
  void set(const std::string &Stock) {
    std::call_once(Known, [&] { Code.Image = Stock; });
  }

  /// Compiles it, if stock's results came from the store or another compiler.
  const CompileResult &get(const Toolchain &Tools, CompileCommand Command) {
    Command.Baseline = Command.ForCandidates;
    std::call_once(Known, [&] { Code = Tools.compile(Command, Stock, 0); });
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
      if (Error E = T.State->Compile.prepare()) {
        T.Results = {C.makeResult(Input, Stock, "")};
        T.Results[0].Reply = {JobStatus::CompileError, toString(std::move(E))};
        return finish(T);
      }
      if (!T.State->Compile.Baseline->mayHaveWantedKernel())
        return skip();
    }
    const std::string Key = keyOf(*T.State, T.Candidate);
    if (Error E = C.findCached(Input, T.Candidate, Key).moveInto(T.Results))
      return E;
    if (!T.Results.empty())
      return skip();
    CompileResult Code = C.Tools.compile(T.State->Compile, T.Candidate,
                                         Input.DynamicLds, T.State->Only);
    if (C.Candidates.empty() && T.Candidate != PlainCoExec &&
        T.Candidate != Stock && isUnknownToPlugin(Code))
      return skip();
    if (Error E = addResults(T, Code, C.makeResult(Input, T.Candidate, Key)))
      return E;
    T.Image = KeepImages ? std::move(Code.Image) : "";
    return finish(T);
  }

  /// Adds a copy of \p R for each kernel. A failed compile has no kernels of
  /// its own, so its failure is recorded against those of stock.
  Error addResults(CompileTask &T, const CompileResult &Code, Result R) {
    const KernelState &State = *T.State;
    const TuningInput &Input = State.Input;
    R.Reply = {toJobStatus(Code.Status), Code.Detail};
    std::vector<KernelMetadata> Kernels;
    if (R.isOk())
      if (Error E = kernelsOf(Input, Code.Image).moveInto(Kernels)) {
        if (Input.Spec)
          return createStringError(Input.Spec->Location + ": " +
                                   toString(std::move(E)));
        R.Reply = {JobStatus::CompileError, toString(std::move(E))};
      }
    const std::string InterfaceFault =
        R.isOk() ? findInterfaceFault(T, Code.Image, R.Reply) : "";
    if (!R.isOk()) {
      for (const Result &Baseline : make_filter_range(State.Results, isTunable))
        T.Results.emplace_back(R).Kernel = Baseline.Kernel;
      if (T.Results.empty())
        T.Results = {R};
      return Error::success();
    }
    R.Code = digestOf(Code.Image);
    ChosenKernels Lds = State.Only;
    if (Lds.empty())
      Lds = withDynamicLds(
          Input, map_to_vector(Kernels, std::mem_fn(&KernelMetadata::Symbol)));
    erase_if(Kernels,
             [&](const KernelMetadata &K) { return !Lds.contains(K.Symbol); });
    const std::string &ModelFile = C.Tools.Options.ModelFile;
    for (const KernelMetadata &K : Kernels) {
      Result &ForKernel = T.Results.emplace_back(R);
      ForKernel.Kernel = K.Symbol;
      ForKernel.Attributes =
          attributesOf(T.Candidate, Lds[K.Symbol], ModelFile);
      if (isCoExec(T.Candidate) && !Code.SeenByPlugin.contains(K.Symbol))
        ForKernel.Reply = {
            JobStatus::NotRun,
            "the plugin did not run on it; try `coexec-tune doctor`"};
    }
    const KernelCodes &Codes = State.Compile.frontEndFor(T.Candidate).kernels();
    addFigures(Code.Image, Kernels, Codes, Lds, ModelFile, T.Results);
    for (Result &Own : T.Results)
      (Own.Checks ? *Own.Checks : Own.Checks.emplace()).InterfaceFault =
          InterfaceFault;
    if (T.Candidate == Stock)
      addIrDigests(State, T.Results);
    else
      addLaunchLosses(Code.Image,
                      References.at(T.State).get(C.Tools, State.Compile).Image,
                      knownLds(Input, Codes, Lds), ModelFile, T.Results);
    if (StringRef(T.Candidate).starts_with(Stock))
      noteOwnChoices(State.Compile.frontEndFor(T.Candidate), T.Results);
    return Error::success();
  }

  /// Sets \p Reply to a failure if there is nothing to compare with.
  std::string findInterfaceFault(const CompileTask &T, const std::string &Image,
                                 JobReply &Reply) {
    const CompileCommand &Command = T.State->Compile;
    Reference &Own = References.at(T.State);
    if (T.Candidate == Stock) {
      if (Command.Baseline == Command.ForCandidates)
        Own.set(Image);
      return "";
    }
    const CompileResult &Theirs = Own.get(C.Tools, Command);
    if (Theirs.Status == CompileStatus::Ok)
      return toString(checkSameInterface(Image, Theirs.Image));
    Reply = {JobStatus::NotRun, "stock did not compile: " + Theirs.Detail};
    return "";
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
    if (!Command.Baseline)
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
  if (Results.size() == State.Symbols.size() && Choice.Lds.empty() &&
      all_of(Results, isTunable))
    return;
  const ChosenKernels Lds = withDynamicLds(State.Input, State.Symbols);
  for (const Result &R : make_filter_range(Results, isTunable))
    State.Only[R.Kernel] = Lds.at(R.Kernel);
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
  for (KernelState &State : All)
    for (Result &R : State.Results)
      if (ignoresBarriers(R.Attributes))
        R.IsAskedForByName = !C.Candidates.empty();
  return Error::success();
}

} // namespace coexec::tune
