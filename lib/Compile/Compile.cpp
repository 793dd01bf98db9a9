//===- Compile.cpp - Our code or another compiler's -----------------------===//

#include "coexec/Compile/Compile.h"
#include "coexec/Compile/Outcomes.h"
#include "coexec/Compile/Screening.h"
#include "coexec/Compile/Splicing/Extraction.h"
#include "coexec/Compile/Splicing/Splice.h"
#include "coexec/Judge/MoreWaves.h"
#include "coexec/Object/Interface.h"
#include "coexec/Plugin/Driver/Proof.h"
#include "coexec/Plugin/Host/StrategyName.h"
#include "coexec/Plugin/Options/Requests.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace coexec {
namespace {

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

/// The verdict's one sentence. \p Subject is what has the gain.
std::string explain(const Verdict &Judged, StringRef Subject, bool IsForced,
                    bool HasWon) {
  const std::string Gain = Judged.Gain ? describeGain(*Judged.Gain) : "";
  const std::string WithGain = Gain.empty() ? "" : ", with " + Gain;
  if (!Judged.takesOurs())
    return Judged.Objection + (Judged.IsTie ? WithGain : "");
  if (!Judged.Mended.empty())
    return "the verifier rejects the compiler's: " + Judged.Mended +
           (Judged.Cost.empty() ? "" : "; the cost is that " + Judged.Cost);
  if (IsForced || HasWon)
    return (IsForced ? "--force asks for it" : "it won in the tuner") +
           WithGain;
  return (Subject + " has " + Gain).str();
}

class Contest {
public:
  Contest(const IrRequest &Request, const Rivalry &Against)
      : Request(Request), Against(Against), Winner(Against.Rival) {}

  Expected<CompileReport> run(LLVMContext &Context) {
    if (Error E = readProducersModule(Request, Context).moveInto(Input.Ir))
      return E;
    if (Error E = Intent::read(*Input.Ir, Against.Rival).moveInto(Asked))
      return E;
    if (Error E = Asked.decode(Against.Rival).moveInto(Theirs))
      return E;
    if (Error E = findKernels(Theirs).moveInto(Kernels))
      return E;
    const std::string Obstacle = findEntrants();
    if (!Obstacle.empty())
      return CompileReport{.Reason = Obstacle,
                           .Violation = Theirs.findViolation()};
    holdToTheirLimits();
    const bool IsWhole =
        Against.Finish || !isRelocatable(Against.Rival) ||
        (Kernels.size() == 1 && !whyInseparable(irOf(*Entrants[0])).empty());
    if (Error E = IsWhole ? chooseWholeObject() : chooseEachKernel())
      return E;
    return std::move(Report);
  }

  std::string takeWinner() { return std::move(Winner); }

private:
  Function &irOf(const Contestant &Kernel) const {
    return *Asked.of(Kernel.code().Name).Ir;
  }

  /// Finds the kernels whose code a compile of ours could change. Returns why
  /// there are none.
  std::string findEntrants() {
    bool IsAnyRequested = !Against.OptIn;
    bool IsAnyTuned = false;
    for (const Contestant *K : Kernels) {
      const FunctionIntent &Own = Asked.of(K->code().Name);
      if (!Own.Ir || (!Against.Kernels.empty() &&
                      !is_contained(Against.Kernels, K->code().Name)))
        continue;
      // Without --opt-in, a strategy that only a flag names competes too.
      const bool Competes =
          Against.OptIn
              ? any_of(Own.Reached,
                       [&](StringRef Symbol) {
                         return isSelected(*Asked.of(Symbol).Ir);
                       })
              : isSelected(*Own.Ir) || !Own.Ir->hasFnAttribute(StrategyName);
      const bool IsRequested = Competes || Own.Tuned;
      IsAnyRequested |= IsRequested;
      IsAnyTuned |= Own.Tuned.has_value();
      // No choice of a strategy is a reason to ship a violation.
      if ((Competes && Theirs.reachesMatrixWork(*K)) ||
          Own.Tuned.value_or(Tuning::Stock) != Tuning::Stock ||
          (IsRequested && Against.Force) ||
          ((IsRequested || !Against.OptIn) && Theirs.reachesViolation(*K)))
        Entrants.push_back(K);
    }
    if (!Entrants.empty())
      return "";
    if (Error E = checkReadable(Theirs))
      return toString(std::move(E));
    if (!IsAnyRequested)
      return "no kernel of it is marked or tuned";
    if (!Theirs.hasMatrixWork())
      return NoMatrixWork.str();
    return IsAnyTuned ? "it won in the tuner" : "it asks for another strategy";
  }

  /// The scheduler then retries where it would lose by scratch or waves.
  void holdToTheirLimits() const {
    for (const Contestant &Rival : make_pointee_range(Entrants)) {
      const auto &Used = Rival.resources();
      holdToLimit(irOf(Rival), "coexec-max-scratch", Used.ScratchBytes);
      holdToLimit(irOf(Rival), "coexec-min-waves", Used.Waves.waves());
    }
  }

  Error generate() {
    if (Error E = Input.generateCode().moveInto(Code))
      return E;
    if (Against.Finish)
      if (Error E = Against.Finish(Code).moveInto(Code))
        return E;
    return Asked.decode(Code).moveInto(Ours);
  }

  /// What follows the reason, about \p Kernel and its callees.
  std::string adviseOn(const Contestant &Kernel, bool TakesOurs) const {
    const std::string &Name = Kernel.code().Name;
    const FunctionIntent &Own = Asked.of(Name);
    std::string Text;
    for (const ProofNote Note : {ProofNote::Holds, ProofNote::DroppedPlan})
      if ((TakesOurs || Note == ProofNote::DroppedPlan) &&
          any_of(Own.Reached, [&](StringRef Symbol) {
            const Function *F = Input.Ir->getFunction(Symbol);
            return F && hasNote(*F, Note);
          }))
        Text += ("; " + describe(Note)).str();
    // Ours has to lose at no occupancy that an unknown size leaves open.
    if (Own.LacksLdsSize && Theirs.reachesMatrixWork(Kernel))
      Text += "; '" + Name +
              "' has dynamic LDS of unknown size, so state it with "
              "-coexec-dynamic-lds";
    const std::string Advice =
        adviseOnWaves(TakesOurs ? *Ours.find(Name) : Kernel);
    return Advice.empty() ? Text : Text + "; " + Advice;
  }

  Error chooseWholeObject() {
    if (Error E = checkReadable(Theirs)) {
      Report = {.Reason = toString(std::move(E)),
                .Violation = Theirs.findViolation()};
      return Error::success();
    }
    if (Error E = Input.prepare(Request))
      return E;
    if (Error E = generate())
      return E;
    ObjectVerdict All = compareObjects(
        Ours, Theirs, Against.Force ? Criterion::SafetyOnly : Criterion::Model);
    const bool HasWon = hasWonInTuner(All, Asked);
    if (HasWon && !All.takesOurs())
      All = compareObjects(Ours, Theirs, Criterion::SafetyOnly);
    const std::string Reason =
        explain(All, All.Functions.size() == 1 ? "it" : "its best function",
                Against.Force, HasWon);
    for (const Contestant *Rival : Entrants) {
      const Contestant *Kernel = Ours.find(Rival->code().Name);
      KernelOutcome &Own = Report.Kernels.emplace_back(
          Kernel ? outcomeOf(*Kernel, Ours, Theirs, All, Asked)
                 : KernelOutcome{Rival->code().Name});
      Own.TakesOurs = All.takesOurs();
      Own.Reason = Reason + adviseOn(*Rival, Own.TakesOurs);
    }
    summariseKernels(Report);
    Report.Mends = !All.Mended.empty();
    Report.Violation = All.Violation;
    if (Report.TakesOurs)
      Winner = Code;
    return Error::success();
  }

  /// Takes out the entrants that cannot be compiled, spliced or judged.
  void withdrawUnfit() {
    erase_if(Entrants, [&](const Contestant *K) {
      const std::string &Name = K->code().Name;
      std::string Fault;
      for (const std::string &Symbol : Asked.of(Name).Reached)
        Fault = Fault.empty() ? Asked.of(Symbol).Fault : Fault;
      std::string Why = Fault.empty() ? whyInseparable(irOf(*K)).str() : Fault;
      if (Why.empty())
        Why = toString(checkUnderstood(K->code()));
      if (!Why.empty())
        Report.Kernels.push_back(
            {.Name = Name, .Judged = {Why, !Fault.empty()}, .Reason = Why});
      return !Why.empty();
    });
  }

  /// \p Mismatch is how the kernel's interface differs, if it does.
  KernelOutcome choose(const Contestant &Rival, const ObjectVerdict &All,
                       const std::string &Mismatch) const {
    const std::string &Name = Rival.code().Name;
    const Contestant *Kernel = Ours.find(Name);
    if (!Kernel || !Mismatch.empty()) {
      const std::string Why = Kernel ? Mismatch : "our code cannot be read";
      return {.Name = Name, .Judged = {Why, true}, .Reason = Why};
    }
    KernelOutcome Out = outcomeOf(*Kernel, Ours, Theirs, All, Asked);
    const KernelVerdict &Judged = Out.Judged;
    const bool HasWon = Asked.of(Name).Tuned == Tuning::Proven;
    Out.TakesOurs = !Judged.IsUnsafe &&
                    (Judged.Objection.empty() || HasWon || Against.Force);
    Verdict Said{.Gain = Judged.Gain,
                 .IsTie = Judged.Objection == TieObjection};
    if (!Out.TakesOurs)
      Said.Objection = (Said.IsTie ? "" : "in our code, ") + Judged.Objection;
    if (!Judged.Mended.empty())
      Said.Mended = "in '" + Name + "', " + Judged.Mended;
    Said.Cost = Judged.Cost;
    Out.Reason = explain(Said, "it", Against.Force, HasWon) +
                 adviseOn(Rival, Out.TakesOurs);
    return Out;
  }

  Error judgeEntrants() {
    extractKernels(*Input.Ir, map_to_vector(Entrants, [&](const Contestant *K) {
      return &irOf(*K);
    }));
    if (Error E = Input.prepare(Request))
      return E;
    // So that the linker can drop those of our kernels that lose.
    Input.Machine->Options.FunctionSections = true;
    if (Error E = generate())
      return E;
    StringMap<std::string> Mismatches;
    if (Error E =
            findKernelMismatches(Code, Against.Rival).moveInto(Mismatches))
      return E;
    ObjectVerdict All;
    All.Functions = compareFunctions(Ours, Theirs);
    for (const Contestant *K : Entrants)
      Report.Kernels.push_back(choose(*K, All, Mismatches[K->code().Name]));
    return Error::success();
  }

  SpliceChoice listWinners() const {
    SpliceChoice Chosen;
    for (const KernelOutcome &K : Report.Kernels) {
      if (K.TakesOurs) {
        Chosen.Kernels.insert(K.Name);
        Chosen.OurCallees.insert_range(Asked.of(K.Name).Reached);
      }
    }
    Chosen.TheirUnusedCallees = Chosen.OurCallees;
    for (const Contestant *K : Kernels)
      if (!Chosen.Kernels.contains(K->code().Name))
        for (const std::string &Symbol : Asked.of(K->code().Name).Reached)
          Chosen.TheirUnusedCallees.erase(Symbol);
    return Chosen;
  }

  Error chooseEachKernel() {
    withdrawUnfit();
    if (Error E = Entrants.empty() ? Error::success() : judgeEntrants())
      return E;
    if (Against.Force &&
        !all_of(Report.Kernels, std::mem_fn(&KernelOutcome::TakesOurs)))
      erase_if(Report.Kernels, std::mem_fn(&KernelOutcome::TakesOurs));
    summariseKernels(Report);
    const SpliceChoice Chosen = listWinners();
    Report.Violation = Ours.findViolation(
        [&](StringRef Symbol) { return Chosen.OurCallees.contains(Symbol); });
    if (Report.Violation.empty())
      Report.Violation = Theirs.findViolation([&](StringRef Symbol) {
        return !Chosen.TheirUnusedCallees.contains(Symbol);
      });
    if (!Report.TakesOurs)
      return Error::success();
    if (Error E = splice(Against.Rival, Code, Chosen).moveInto(Winner))
      return E;
    return checkSameInterface(Winner, Against.Rival);
  }

  const IrRequest &Request;
  const Rivalry &Against;
  CompileInput Input;
  Intent Asked;
  JudgedObject Theirs;
  std::vector<const Contestant *> Kernels;  ///< All of theirs.
  std::vector<const Contestant *> Entrants; ///< Those that ours compete with.
  std::string Code;
  JudgedObject Ours;
  CompileReport Report;
  std::string Winner;
};

} // namespace

Expected<CompileReport> compile(const IrRequest &Request, LLVMContext &Context,
                                const Rivalry &Against, std::string &Winner) {
  Contest Running(Request, Against);
  Expected<CompileReport> Report = Running.run(Context);
  Winner = Running.takeWinner();
  return Report;
}

} // namespace coexec
