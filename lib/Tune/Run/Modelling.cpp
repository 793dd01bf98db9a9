//===- Modelling.cpp - Compiles candidates and asks the model -------------===//

#include "coexec/Tune/Run/Modelling.h"
#include "coexec/Model/Gpu.h"
#include "coexec/Support/Digest.h"
#include "coexec/Tune/Compile/NamedFiles.h"
#include "coexec/Tune/Compile/Signature.h"
#include "coexec/Tune/Run/Isolation.h"
#include "coexec/Tune/Run/Matching.h"
#include "coexec/Tune/Run/Parallel.h"
#include "coexec/Tune/Store/Migration.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace coexec::tune {
namespace {

std::string keyOf(const KernelState &State, StringRef Candidate) {
  const TuningInput &Input = State.Input;
  std::string Key = join_items('\n', "model", State.Source->digest(), Input.Gpu,
                               Candidate, Input.Spec ? Input.Spec->Kernel : "",
                               utostr(Input.DynamicLds));
  for (const auto &[Name, Bytes] : Input.Kernels.Lds)
    Key += join_items('\n', "", Name, utostr(Bytes));
  if (!State.WantsAllAlike)
    for (const std::string &Symbol : make_first_range(State.Wanted))
      Key += '\n' + Symbol;
  // Until stock is compiled, any recorded kernel may be in this source.
  if (State.isRecorded())
    for (const auto &[Symbol, Launch] :
         Candidate == Stock ? Input.Kernels.Recorded : State.Wanted)
      Key += "\nrecorded " + Symbol + Launch.describeRecorded();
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

void addProof(const PluginRemarks &Said, const KernelCode &Code, Result &R) {
  const auto IsIn = [&](const std::set<std::string> &Symbols) {
    const auto Has = [&](const std::string &S) { return Symbols.contains(S); };
    return Has(R.Kernel) || any_of(Code.Callees, Has) ? std::optional(true)
                                                      : std::nullopt;
  };
  R.IsProven = IsIn(Said.Proven);
  R.HasDroppedPlan = IsIn(Said.WithDroppedPlan);
}

/// The options that describe a source's matrix kernels reach its others too,
/// so those pass. A launch file is checked where it is bound and run.
void refuseImpossibleLaunch(const Toolchain &Tools, const KernelState &State,
                            const KernelMetadata &Kernel,
                            const KernelLaunch &Launch, Result &R) {
  if (!R.Model || !R.Model->HasMatrixWork)
    return;
  const auto Refuse = [&](const Twine &Reason) {
    R.Reply = {JobStatus::NotRun, (ImpossibleLaunch + Reason).str()};
  };
  const LaunchBound Bound = codeOf(State.Source->kernels(), R.Kernel).Bound;
  const AttributeMap &Stated = Tools.Options.Launch;
  if (unsigned Size = 0; Stated.contains("coexec-block-size") &&
                         to_integer(Stated.at("coexec-block-size"), Size) &&
                         !Bound.allows(Size))
    Refuse("--block-size is " + Twine(Size) + ", but its workgroups have " +
           Bound.describe() + " work-items");
  for (const WorkgroupShape &Shape : Launch.Shapes)
    if (Shape.BlockSize > Kernel.MaxWorkgroupSize)
      Refuse("it was recorded with " + Twine(Shape.BlockSize) +
             " work-items in a workgroup, but now allows " +
             Twine(Kernel.MaxWorkgroupSize));
  const uint64_t DynamicLds = Launch.DynamicLds;
  if (const Gpu *G = findGpu(State.Input.Gpu);
      G && !State.Input.Spec &&
      std::cmp_greater(Kernel.StaticLds + DynamicLds, G->LdsBytes))
    Refuse("it would have " + Twine(Kernel.StaticLds + DynamicLds) +
           " bytes of LDS, but " + G->Name + " has " + Twine(G->LdsBytes));
}

/// Adds what the IR says to stock's \p Results.
void addIrFacts(const KernelState &State, MutableArrayRef<Result> Results) {
  FrontEnd &Source = *State.Source;
  const bool MayBeTuned = any_of(Results, [&](const Result &R) {
    if (State.isRecorded())
      return !State.Input.Kernels.select(R.Kernel).empty();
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

/// One candidate for one input. Tasks run in parallel, so each collects its own
/// results.
struct CompileTask {
  KernelState *State;
  std::string Candidate;
  std::vector<Result> Results = {};
  std::map<std::string, std::string> Images = {}; ///< By digest.
};

/// Gives each of \p Kernels a copy of \p Blank, with what came of \p Code.
GroupResults judgeGroup(const Toolchain &Tools, FrontEnd &Source,
                        const ChosenKernels &Kernels, const CompileResult &Code,
                        Result Blank) {
  GroupResults Group;
  CompileReport Report;
  Blank.Reply = {Code.Status, Code.Detail};
  if (!Code.isOk()) {
    if (Code.Status != JobStatus::NotRun)
      Group.Fault = Code.Detail;
  } else if (Kernels.empty()) {
    return Group;
  } else if (Error E =
                 Tools.judge(Source, Kernels, Code.Image).moveInto(Report)) {
    Group.Fault = toString(std::move(E));
    Blank.Reply = {JobStatus::NotRun, Group.Fault};
  } else {
    Blank.Code = digestOf(Code.Image);
  }
  for (const auto &[Symbol, Launch] : Kernels) {
    Result &Own = Group.Results.emplace_back(Blank);
    Own.Kernel = Symbol;
    if (!Own.isOk())
      continue;
    const KernelCode &Ir = codeOf(Source.kernels(), Symbol);
    Own.Attributes = Source.entryFor(Own.Candidate, Launch, Ir.Trips);
    if (isCoExec(Own.Candidate) && !Code.Said.Seen.contains(Symbol)) {
      Own.Reply = {JobStatus::NotRun,
                   "the plugin did not run on it; try `coexec-tune doctor`"};
      continue;
    }
    addOutcome(Report, Own);
    addProof(Code.Said, Ir, Own);
  }
  // The judge has refused the object as a whole, as for its interface.
  if (none_of(Group.Results, std::mem_fn(&Result::isVerified)))
    for (const Result &R : Group.Results)
      if (R.Judged && R.Judged->IsUnsafe)
        Group.Fault = R.Judged->Objection;
  return Group;
}

/// A code object that cannot be read has already failed with the judge.
void addFingerprints(StringRef Image, MutableArrayRef<Result> Results) {
  if (const auto Prints = expectedToOptional(fingerprintsOf(Image)))
    for (Result &R : Results)
      if (Prints->contains(R.Kernel))
        R.Print = Prints->at(R.Kernel);
}

/// Sets the task's results. \p Build makes the code for some of \p Wanted.
void judgeEach(const Toolchain &Tools, CompileTask &T,
               const ChosenKernels &Wanted, ArrayRef<std::string> Symbols,
               const Result &Blank,
               function_ref<CompileResult(const ChosenKernels &)> Build) {
  const KernelState &State = *T.State;
  FrontEnd &Source = *State.Source;
  T.Results = isolateFaults(Wanted, Symbols, [&](const ChosenKernels &Kernels) {
    const CompileResult Code = Build(Kernels);
    GroupResults Group = judgeGroup(Tools, Source, Kernels, Code, Blank);
    if (Code.isOk() && State.hasLaunches())
      T.Images[digestOf(Code.Image)] = Code.Image;
    if (Code.isOk() && State.isRecorded())
      addFingerprints(Code.Image, Group.Results);
    // A candidate is for all kernels or none, if no entry can name their code.
    if (!Group.Fault.empty() && Source.kernels().empty())
      Group.Fault.clear();
    return Group;
  });
}

/// A source that does not compile has one result, with no kernel.
Error addStock(const Toolchain &Tools, CompileTask &T, Result Blank) {
  const KernelState &State = *T.State;
  const TuningInput &Input = State.Input;
  const CompileResult &Code = State.Source->stock();
  Blank.Reply = {Code.Status, Code.Detail};
  std::vector<KernelMetadata> Kernels;
  if (Blank.isOk())
    if (Error E = kernelsOf(Input, Code.Image).moveInto(Kernels)) {
      if (Input.Spec)
        return createStringError(Input.Spec->Location + ": " +
                                 toString(std::move(E)));
      Blank.Reply = {JobStatus::CompileError, toString(std::move(E))};
    }
  if (!Blank.isOk()) {
    T.Results = {Blank};
    return Error::success();
  }
  const auto Symbols =
      map_to_vector(Kernels, std::mem_fn(&KernelMetadata::Symbol));
  const ChosenKernels All = Input.Kernels.launchesOf(Symbols, Input.DynamicLds);
  judgeEach(Tools, T, All, Symbols, Blank,
            [&](const ChosenKernels &) { return Code; });
  addIrFacts(State, T.Results);
  for (const KernelMetadata &Kernel : Kernels) {
    const auto Own = find_if(
        T.Results, [&](const Result &R) { return R.Kernel == Kernel.Symbol; });
    refuseImpossibleLaunch(Tools, State, Kernel, All.at(Kernel.Symbol), *Own);
  }
  return Error::success();
}

void addCandidate(const Toolchain &Tools, CompileTask &T, const Result &Blank) {
  const KernelState &State = *T.State;
  judgeEach(Tools, T, State.Wanted, State.Symbols, Blank,
            [&](const ChosenKernels &Kernels) {
              return Tools.compile(*State.Source, T.Candidate, Kernels);
            });
}

Error runTask(RunContext &C, CompileTask &T) {
  const KernelState &State = *T.State;
  if (Error E = State.Source->prepare()) {
    T.Results = {C.makeResult(State, T.Candidate, "")};
    T.Results[0].Reply = {JobStatus::CompileError, toString(std::move(E))};
    return C.record(T.Results);
  }
  const bool IsWanted = State.Source->mayHaveWantedKernel();
  const std::string Key = keyOf(State, T.Candidate);
  if (IsWanted)
    if (Error E =
            C.findCached(State.Input, T.Candidate, Key).moveInto(T.Results))
      return E;
  if (!IsWanted || !T.Results.empty()) {
    ++C.Done;
    return Error::success();
  }
  const Result Blank = C.makeResult(State, T.Candidate, Key);
  if (T.Candidate != Stock)
    addCandidate(C.Tools, T, Blank);
  else if (Error E = addStock(C.Tools, T, Blank))
    return E;
  return C.record(T.Results);
}

Error runTasks(RunContext &C, std::vector<CompileTask> Tasks) {
  C.Total += Tasks.size();
  if (Error E =
          forEachInParallel(Tasks.size(), C.Threads, [&](size_t, size_t Index) {
            return runTask(C, Tasks[Index]);
          }))
    return E;
  for (CompileTask &T : Tasks) {
    append_range(T.State->Results, T.Results);
    T.State->Images.merge(T.Images);
  }
  return Error::success();
}

/// Inputs that differ only in their kernel share one run of the front end.
void assignFrontEnds(const Toolchain &Tools, MutableArrayRef<KernelState> All) {
  std::map<std::tuple<StringRef, StringRef, CommandLine>,
           std::shared_ptr<FrontEnd>>
      Shared;
  for (KernelState &State : All) {
    const TuningInput &Input = State.Input;
    auto &Source = Shared[{Input.Label, Input.Gpu,
                           Input.Spec ? Input.Spec->Flags : CommandLine()}];
    if (!Source)
      Source = std::make_shared<FrontEnd>(Tools.Clang, Input, Tools.Options);
    State.Source = Source;
  }
}

/// Drops stock's results for the kernels that are not wanted.
void chooseKernels(KernelState &State) {
  const KernelChoice &Choice = State.Input.Kernels;
  std::vector<Result> &Results = State.Results;
  if (State.hasFailed()) {
    if (Results.front().Reply.Detail == DefinesNoKernel &&
        (Choice.NeedsMatrixWork || !Choice.Names.empty() || State.isRecorded()))
      Results.clear();
    return;
  }
  for (const Result &R : Results)
    State.Symbols.push_back(R.Kernel);
  const StringSet<> Selected(from_range, Choice.select(State.Symbols));
  erase_if(Results, [&](const Result &R) {
    if (State.isRecorded())
      return !State.Recorded.contains(R.Kernel);
    return !Selected.contains(R.Kernel) ||
           (Choice.NeedsMatrixWork && R.Model && !R.Model->HasMatrixWork);
  });
  State.WantsAllAlike = Results.size() == State.Symbols.size() &&
                        Choice.Lds.empty() && all_of(Results, isTunable);
  const ChosenKernels Launches =
      Choice.launchesOf(State.Symbols, State.Input.DynamicLds);
  for (const Result &R : make_filter_range(Results, isTunable))
    State.Wanted[R.Kernel] = Launches.at(R.Kernel);
}

std::vector<std::string> candidatesFor(const RunContext &C,
                                       const KernelState &State) {
  if (none_of(State.Results, isTunable))
    return {};
  uint64_t Registers = 0;
  for (const Result &R : State.Results)
    if (R.Model && R.Model->HasMatrixWork)
      Registers = std::max(Registers, R.Model->Registers);
  std::vector<std::string> Names =
      C.Candidates.empty()
          ? proposeCandidates(Registers, C.Tools.backEndMajor(), C.Thorough)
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

Error modelAll(RunContext &C, MutableArrayRef<KernelState> All) {
  assignFrontEnds(C.Tools, All);
  std::vector<CompileTask> Baselines;
  for (KernelState &State : All)
    Baselines.push_back({&State, Stock.str()});
  if (Error E = runTasks(C, std::move(Baselines)))
    return E;
  if (C.Recorded)
    matchRecording(C, All);
  for_each(All, chooseKernels);
  std::vector<CompileTask> Others;
  for (KernelState &State : All)
    for (const std::string &Candidate : candidatesFor(C, State))
      if (Candidate != Stock)
        Others.push_back({&State, Candidate});
  if (Error E = runTasks(C, std::move(Others)))
    return E;
  // It is this run's request that counts, not that of a stored result's run.
  for (KernelState &State : All) {
    for (Result &R : State.Results)
      if (mustBeMeasured(R.Attributes))
        R.IsAskedForByName = !C.Candidates.empty();
    migrate(State.Results); // --require-cached takes those of any release.
  }
  return Error::success();
}

} // namespace coexec::tune
