//===- Compile.cpp - Our code or another compiler's -----------------------===//

#include "coexec/Compile/Compile.h"
#include "coexec/Analyze/Report.h"
#include "coexec/Compile/Intent.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Judge/MoreWaves.h"
#include "coexec/Object/Interface.h"
#include "coexec/Object/Metadata.h"
#include "coexec/Plugin/Driver/Proof.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/Settings.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace coexec {
namespace {

/// Why no second compile could change the output; empty if one could.
StringRef findObstacle(const Intent &Asked, const JudgedObject &Theirs,
                       const Rivalry &Against) {
  bool IsRequested = !Against.OptIn;
  bool MayGain = false;
  bool IsTuned = false;
  for (const Contestant &F : make_pointee_range(Theirs.Functions)) {
    const FunctionIntent &Own = Asked.of(F.code().Name);
    // Without --opt-in, a strategy that only a flag names competes too.
    const bool Competes =
        Own.Ir && (isSelected(*Own.Ir) ||
                   (!Against.OptIn && !Own.Ir->hasFnAttribute(StrategyName)));
    IsTuned |= Own.Tuned.has_value();
    IsRequested |= Competes || IsTuned;
    MayGain |= (Competes && F.hasMatrixWork()) ||
               Own.Tuned.value_or(Tuning::Stock) != Tuning::Stock;
  }
  if (!IsRequested)
    return "no kernel of it is marked or tuned";
  // No choice of a strategy is a reason to ship a violation.
  if (MayGain || Against.Force || !Theirs.findViolation().empty())
    return "";
  if (!Theirs.hasMatrixWork())
    return NoMatrixWork;
  return IsTuned ? "it won in the tuner" : "it asks for another strategy";
}

/// The scheduler then retries where it would lose by scratch or waves. A limit
/// that the user gives prevails.
void holdToLimitsOf(const JudgedObject &Theirs, const Intent &Asked) {
  for (const Contestant &Rival : make_pointee_range(Theirs.Functions)) {
    Function *F = Asked.of(Rival.code().Name).Ir;
    if (!F || F->getCallingConv() != CallingConv::AMDGPU_KERNEL)
      continue;
    const auto Limit = [&](StringRef Name, uint64_t Value) {
      if (!F->hasFnAttribute(Name) &&
          !is_contained(make_first_range(givenFlags()), Name))
        F->addFnAttr(Name, std::to_string(Value));
    };
    Limit("coexec-max-scratch", Rival.resources().ScratchBytes);
    Limit("coexec-min-waves", Rival.resources().Waves.waves());
  }
}

/// Whether there is a tuned winner, and the model finds no other function
/// worse. The tuner's word then stands in for the model's.
bool hasWonInTuner(const ObjectVerdict &Modelled, const Intent &Asked) {
  StringSet<> Covered;
  for (const auto &Entry : Asked.Functions)
    if (Entry.second.Tuned == Tuning::Proven)
      Covered.insert_range(Entry.second.Reached);
  return !Covered.empty() && !Modelled.IsUnsafe &&
         all_of(Modelled.Functions, [&](const auto &Entry) {
           const auto &[Name, Own] = Entry;
           return Covered.contains(Name) || Own.takesOurs() || Own.IsTie;
         });
}

ModelFigures reportOf(const Figures &F, const Contestant &Code) {
  const uint64_t Hazards = count_if(Code.violations(), [](const auto &V) {
    return V.MissingWaitStates != 0;
  });
  return {roundToParts(F.LoopCycles),
          F.LoopMatrixCycles,
          roundToParts(F.KernelCycles),
          F.KernelMatrixCycles,
          F.VectorRegisters,
          F.ScratchBytes,
          F.Waves.waves(),
          F.Waves.Groups,
          Hazards,
          Code.hasMatrixWork()};
}

/// The judge has timed a kernel with its callees, but verified each alone.
KernelOutcome outcomeOf(const Contestant &Kernel, const JudgedObject &Ours,
                        const JudgedObject &Theirs, const ObjectVerdict &All,
                        const Intent &Asked) {
  const std::string &Name = Kernel.code().Name;
  KernelOutcome Out{Name, {All.Objection, /*IsUnsafe=*/true}};
  const auto Found = All.Functions.find(Name);
  if (Found == All.Functions.end() || !Kernel.code().Untimed.empty())
    return Out;
  const Verdict &Own = Found->second;
  const bool IsWorse = !Own.takesOurs() && !Own.IsTie;
  KernelVerdict &Judged =
      Out.Judged = {Own.Objection, Own.IsUnsafe,
                    IsWorse ? Own.Objection : Own.Cost, Own.Mended, Own.Gain};
  Out.Theirs = reportOf(Own.Theirs, *Theirs.find(Name));
  Out.Ours = reportOf(Own.Ours, Kernel);
  Out.OursUnscaled = reportOf(figuresOf(Kernel), Kernel);
  Out.Violations = Kernel.violations().vec();
  for (const std::string &Symbol : Asked.of(Name).Reached) {
    // The back end may have inlined it.
    const auto Callee = All.Functions.find(Symbol);
    if (Symbol == Name || Callee == All.Functions.end())
      continue;
    append_range(*Out.Violations, Ours.find(Symbol)->violations());
    if (Callee->second.IsUnsafe)
      Judged = {Callee->second.Objection, true, Judged.Cost, "", Own.Gain};
    else if (!Judged.IsUnsafe && !Callee->second.Mended.empty())
      Judged = {"", false, Judged.Cost, Callee->second.Mended, Own.Gain};
  }
  return Out;
}

/// The verdict's one sentence.
std::string explain(const ObjectVerdict &All, bool IsForced, bool HasWon) {
  const std::string Gain = All.Gain ? describeGain(*All.Gain) : "";
  const std::string WithGain = Gain.empty() ? "" : ", with " + Gain;
  if (!All.takesOurs())
    return All.Objection + (All.IsTie ? WithGain : "");
  if (!All.Mended.empty())
    return "the verifier rejects the compiler's: " + All.Mended +
           (All.Cost.empty() ? "" : "; the cost is that " + All.Cost);
  if (IsForced || HasWon)
    return (IsForced ? "--force asks for it" : "it won in the tuner") +
           WithGain;
  return (All.Functions.size() == 1 ? "it has " : "its best function has ") +
         Gain;
}

/// Ours has to lose at no occupancy that an unknown size leaves open.
std::string askForLds(const JudgedObject &Theirs, const Intent &Asked) {
  for (const Contestant &F : make_pointee_range(Theirs.Functions))
    if (F.hasMatrixWork() && Asked.of(F.code().Name).LacksLdsSize)
      return "; '" + F.code().Name +
             "' has dynamic LDS of unknown size, so state it with "
             "-coexec-dynamic-lds";
  return "";
}

std::string suggestMoreWaves(const JudgedObject &Winner) {
  for (const Contestant &F : make_pointee_range(Winner.Functions))
    if (const std::string Advice = adviseOnWaves(F); !Advice.empty())
      return "; " +
             (Winner.Functions.size() == 1 ? ""
                                           : "in '" + F.code().Name + "', ") +
             Advice;
  return "";
}

} // namespace

Expected<CompileReport> compile(const CompileInput &Input,
                                const Rivalry &Against, std::string &Winner) {
  Winner = Against.Rival;
  Intent Asked;
  JudgedObject Theirs;
  std::vector<KernelMetadata> Kernels;
  if (Error E = Intent::read(*Input.Ir, Against.Rival).moveInto(Asked))
    return E;
  if (Error E = Asked.decode(Against.Rival).moveInto(Theirs))
    return E;
  if (Error E = readKernelMetadata(Against.Rival).moveInto(Kernels))
    return E;
  std::string Obstacle = toString(checkReadable(Theirs));
  if (Obstacle.empty())
    Obstacle = findObstacle(Asked, Theirs, Against);
  if (!Obstacle.empty())
    return CompileReport{.Reason = Obstacle,
                         .Violation = Theirs.findViolation()};

  holdToLimitsOf(Theirs, Asked);
  std::string Code;
  JudgedObject Ours;
  if (Error E = Input.generateCode().moveInto(Code))
    return E;
  if (Error E = Against.Finish(std::move(Code)).moveInto(Code))
    return E;
  if (Error E = Asked.decode(Code).moveInto(Ours))
    return E;
  ObjectVerdict All = compareObjects(
      Ours, Theirs, Against.Force ? Criterion::SafetyOnly : Criterion::Model);
  const bool HasWon = hasWonInTuner(All, Asked);
  if (HasWon && !All.takesOurs())
    All = compareObjects(Ours, Theirs, Criterion::SafetyOnly);

  CompileReport Report{true, All.takesOurs(), !All.Mended.empty(),
                       explain(All, Against.Force, HasWon), All.Violation};
  for (const ProofNote Note : {ProofNote::Holds, ProofNote::DroppedPlan})
    if ((Report.TakesOurs || Note == ProofNote::DroppedPlan) &&
        any_of(*Input.Ir, [&](const Function &F) { return hasNote(F, Note); }))
      Report.Reason += ("; " + describe(Note)).str();
  Report.Reason += askForLds(Theirs, Asked);
  Report.Reason += suggestMoreWaves(Report.TakesOurs ? Ours : Theirs);
  for (const KernelMetadata &K : Kernels)
    if (const Contestant *Kernel = Ours.find(K.Symbol))
      Report.Kernels.push_back(outcomeOf(*Kernel, Ours, Theirs, All, Asked));
  for (KernelOutcome &Each : Report.Kernels) {
    Each.TakesOurs = Report.TakesOurs;
    Each.Reason = Report.Reason;
  }
  if (Report.TakesOurs)
    Winner = Code;
  return Report;
}

Expected<std::vector<KernelOutcome>> judgeKernels(Module &M, StringRef Ours,
                                                  StringRef Rival) {
  Intent Asked;
  std::vector<KernelMetadata> Kernels;
  if (Error E = Intent::read(M, Rival).moveInto(Asked))
    return E;
  if (Error E = readKernelMetadata(Rival).moveInto(Kernels))
    return E;
  const auto IsTuned = [&](const KernelMetadata &K) {
    return Asked.of(K.Symbol).Tuned.has_value();
  };
  if (any_of(Kernels, IsTuned))
    erase_if(Kernels, std::not_fn(IsTuned));
  StringSet<> Wanted;
  for (const KernelMetadata &K : Kernels) {
    Wanted.insert(K.Symbol);
    Wanted.insert_range(Asked.of(K.Symbol).Reached);
  }
  const auto IsWanted = [&](StringRef Name) { return Wanted.contains(Name); };
  JudgedObject Mine;
  JudgedObject Theirs;
  std::string Unreadable =
      toString(Asked.decode(Rival, IsWanted).moveInto(Theirs));
  if (Ours == Rival)
    Mine = Theirs;
  else if (Unreadable.empty())
    Unreadable = toString(Asked.decode(Ours, IsWanted).moveInto(Mine));
  const ObjectVerdict All =
      Unreadable.empty() ? compareObjects(Mine, Theirs) : ObjectVerdict();
  std::vector<KernelOutcome> Outcomes;
  for (const KernelMetadata &K : Kernels) {
    const Contestant *Kernel = Mine.find(K.Symbol);
    const Contestant *Other = Theirs.find(K.Symbol);
    if (Kernel && Other && Other->code().Untimed.empty()) {
      Outcomes.push_back(outcomeOf(*Kernel, Mine, Theirs, All, Asked));
      continue;
    }
    // A GPU can still compare what the judge cannot read of the rival either.
    const std::string Fault = toString(checkSameInterface(Ours, Rival));
    const std::string Cause =
        Unreadable.empty() ? toString(checkReadable(Theirs)) : Unreadable;
    Outcomes.push_back(
        {K.Symbol,
         {Fault.empty() ? Cause : Fault,
          !Fault.empty() || (Other && Other->code().Untimed.empty())}});
  }
  return Outcomes;
}

} // namespace coexec
