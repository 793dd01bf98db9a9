//===- FunctionScheduler.cpp - Carries out a plan on a function -----------===//

#include "coexec/Plugin/FunctionScheduler.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Plugin/LdsOnlyBarriers.h"
#include "coexec/Plugin/Origins.h"
#include "coexec/Plugin/Remarks.h"
#include "coexec/Plugin/Reorder.h"
#include "coexec/Plugin/Rotation.h"
#include "coexec/Plugin/Verification.h"
#include "coexec/Schedule/Problem/RegionFile.h"
#include "coexec/Schedule/Search/RotationSearch.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

SmallVector<MachineInstr *, 0> arrange(ArrayRef<MachineInstr *> Code,
                                       ArrayRef<NodeId> Nodes) {
  return map_to_vector<0>(Nodes, [&](NodeId N) { return Code[N]; });
}

size_t countMatrixWork(ArrayRef<MachineInstr *> Code) {
  return count_if(Code, [](const MachineInstr *MI) {
    return MI && isMatrixOpcode(opcodeName(*MI));
  });
}

/// How the search budget is shared out: by instructions that are likely to run.
double heatOf(const MachineRegion &Where) {
  const std::vector<MachineInstr *> Code = Where.instructions();
  constexpr double Iterations = 32;
  constexpr double WithoutMatrixWork = 0.25;
  return static_cast<double>(Code.size()) *
         std::pow(Iterations, std::min(Where.LoopDepth, 3U)) *
         (countMatrixWork(Code) != 0 ? 1 : WithoutMatrixWork);
}

Pressure budgetOf(const MachineFunction &MF, const Gpu &G, const Plan &Planned,
                  const Settings &Asked, unsigned Waves) {
  constexpr int16_t SgprMargin = 8;
  const auto Margin = static_cast<int16_t>(Planned.Margin);
  Pressure Budget = availableRegisters(MF, G, Waves) -
                    Pressure{Margin, 0, Margin, SgprMargin};
  if (Asked.RegisterBudget != 0)
    Budget.Vector =
        std::min(Budget.Vector, static_cast<int16_t>(Asked.RegisterBudget));
  return Budget;
}

void dumpRegion(const Region &R, const MachineFunction &MF, size_t Index,
                StringRef Directory) {
  constexpr size_t LongestName = 160;
  std::string Function = MF.getName().take_front(LongestName).str();
  std::replace_if(
      Function.begin(), Function.end(), [](char C) { return !isAlnum(C); },
      '_');
  SmallString<256> Path = Directory;
  sys::path::append(Path, formatv("{0}.{1}.{2}.json", Function, Index,
                                  R.Allocated ? "post-ra" : "pre-ra"));
  if (Error E = saveRegion(R, Path))
    warn(MF.getFunction(), toString(std::move(E)));
}

} // namespace

RegionPlan FunctionScheduler::planRegion(const RegionBuilder &Builder,
                                         const MachineRegion &Where,
                                         size_t Index, double Share) const {
  const std::vector<MachineInstr *> Code = Where.instructions();
  RegionPlan Result;
  Result.Fingerprint = fingerprintOf(Code);
  const auto IsFixed = [&](const MachineInstr *MI) {
    return !MI || MI->isTerminator() || Builder.Rules.isFrozen(*MI);
  };
  const size_t Size = Code.size() - Where.Blocks.size();
  if (Size > MaxRegionSize)
    Result.Declined = formatv("its {0} instructions exceed the limit of {1}",
                              Size, MaxRegionSize);
  else if (Builder.Rules.freezesCode() && all_of(Code, IsFixed))
    Result.Declined = "the author's hints or assembly decide its order";
  else if (Builder.Facts.Intervals && countMatrixWork(Code) == 0)
    Result.Declined = "it has no matrix work";
  if (!Result.Declined.empty())
    return Result;

  const Region R =
      Builder.build(Where, seamOf(Where, !Builder.Facts.Intervals));
  if (!Asked.DumpDirectory.empty())
    Result.Dump = R;
  raw_string_ostream Trace(Result.Trace);
  SearchOptions Options;
  Options.Budget = SearchBudget(Planned.Level.value_or(Asked.Level), Share);
  Options.OnlyOrdering = Asked.Ordering;
  Options.Trace = Asked.Trace ? &Trace : nullptr;
  if (R.Allocated && Planned.BeforeAllocation)
    Options.Budget = Options.Budget.forRefinement();
  const std::optional<LoopShape> Shape =
      !R.Allocated && Planned.MayRotate ? shapeOf(Where, Isa) : std::nullopt;
  if (!R.Allocated && Index < Planned.Earlier.size()) {
    const Decision &Earlier = Planned.Earlier[Index].Choice;
    if (Planned.Earlier[Index].Fingerprint == Result.Fingerprint &&
        !Earlier.Nodes.empty() && (Shape || !Earlier.rotates()))
      Options.Earlier = &Earlier;
  }
  const auto Constrain = [&](Region &Rotated, const Cut &At) {
    Builder.constrain(Rotated, arrange(Code, At.Nodes), {At.HeadBegin});
  };
  Result.Choice = Shape ? findOrderOrRotation(R, *Shape, Constrain, Options)
                        : findOrder(R, Options);
  if (is_sorted(Result.Choice.Nodes) && !Result.Choice.rotates())
    Result.Declined = "no order that we found is clearly better";
  return Result;
}

bool FunctionScheduler::apply(const MachineRegion &Where, RegionPlan &Chosen,
                              const Checker &Judge, LiveIntervals *LIS) const {
  const std::vector<MachineInstr *> Code = Where.instructions();
  SmallVector<SmallVector<MachineInstr *, 0>, 1> Wanted;
  size_t Begin = 0;
  for (const auto [End, MI] : enumerate(Code)) {
    if (MI)
      continue;
    SmallVector<MachineInstr *, 0> &After = Wanted.emplace_back();
    for (const NodeId N :
         ArrayRef(Chosen.Choice.Nodes).slice(Begin, End + 1 - Begin))
      if (Code[N])
        After.push_back(Code[N]);
    const ArrayRef<MachineInstr *> Before =
        ArrayRef(Code).slice(Begin, End - Begin);
    Begin = End + 1;
    if (equal(Before, After)) {
      After.clear();
    } else if (const std::optional<Violation> Found =
                   Judge.check(Before, After, seamOf(Where, !LIS))) {
      reject(Where, Chosen, *Found);
      return false;
    }
  }
  for (const auto &[MBB, After] : zip_equal(Where.Blocks, Wanted))
    if (!After.empty())
      reorder(*MBB, After, LIS);
  return true;
}

bool FunctionScheduler::applyRotation(const MachineRegion &Where,
                                      RegionPlan &Chosen, const Checker &Judge,
                                      const Analyses &Facts) const {
  const std::vector<MachineInstr *> Code = Where.instructions();
  const Cut &At = Chosen.Choice.Rotation;
  const auto Rotated = arrange(Code, At.Nodes);
  const ArrayRef<NodeId> Nodes = ArrayRef(Chosen.Choice.Nodes).drop_back();
  // The copies take the loop's order, and so fit its registers.
  SmallVector<MachineInstr *, 0> Head;
  SmallVector<MachineInstr *, 0> Tail;
  SmallVector<MachineInstr *, 2> Branches;
  for (const NodeId N : Nodes) {
    if (Rotated[N]->isTerminator())
      Branches.push_back(Rotated[N]);
    else
      (N < At.HeadBegin ? Tail : Head).push_back(Rotated[N]);
  }
  const auto Unmixed =
      to_vector<0>(concat<MachineInstr *>(Tail, Head, Branches));
  const auto Wanted = arrange(Rotated, Nodes);
  std::optional<Violation> Found =
      Judge.checkCut(ArrayRef(Code).drop_back(), Head, Tail);
  if (!Found)
    Found = Judge.check(Unmixed, Wanted, {Tail.size()});
  if (Found) {
    reject(Where, Chosen, *Found);
    return false;
  }
  MachineBasicBlock &Loop = *Where.Blocks.front();
  // This cannot be undone, but it fails the trial, and the guard then retreats.
  if (const std::optional<Violation> Fault = rotate(Loop, Head, Tail, Facts))
    fail(Loop.getParent()->getFunction(),
         "the checker rejected a rotation: " + Fault->describe());
  reorder(Loop, Wanted, Facts.Intervals);
  return true;
}

void FunctionScheduler::reject(const MachineRegion &Where, RegionPlan &Chosen,
                               const Violation &Found) const {
  const std::string Reason =
      "the checker rejected its new order: " + Found.describe();
  complain(*Where.Blocks.front()->getParent(),
           "a region keeps its order, since " + Reason);
  if (!IsTrial)
    Chosen.Declined = Reason;
}

/// Allocation replaces instructions and blocks, and so loses track of seams.
Seam FunctionScheduler::seamOf(const MachineRegion &Where,
                               bool Allocated) const {
  return {0, !(Allocated && Where.LoopDepth != 0 && Planned.rotates())};
}

bool FunctionScheduler::narrowBarriers(MachineFunction &MF) const {
  unsigned Proved = tagLdsOnlyBarriers(MF, Isa.gpu());
  if (const std::optional<Violation> Found =
          Proved == 0 ? std::nullopt : checkIsolation(MF)) {
    complain(MF, "its barriers stay as they are, since " + Found->describe());
    untagLdsOnlyBarriers(MF);
    Proved = 0;
  }
  const unsigned Promised = Asked.LdsOnlyBarriers ? tagPromisedBarriers(MF) : 0;
  if (Proved + Promised != 0 && !IsTrial)
    reportNarrowing(MF, Proved, Promised);
  return Proved + Promised != 0;
}

void FunctionScheduler::complain(const MachineFunction &MF,
                                 const Twine &Message) const {
  if (!IsTrial)
    (Asked.FatalChecks ? fail : warn)(MF.getFunction(), Message);
}

bool FunctionScheduler::start(MachineFunction &MF) {
  if (!Planned.FinalFingerprint)
    Planned.StartFingerprint = fingerprintOf(MF);
  // Annotations would spoil the MIR that a partial pipeline prints.
  if (IsTrial || Planned.StockCode)
    numberAccesses(MF);
  if (Planned.keepsStockOrder())
    return false;
  const bool Narrowed = Planned.NarrowsBarriers && narrowBarriers(MF);
  forbidMerging(MF);
  return Narrowed;
}

void FunctionScheduler::verify(const MachineFunction &MF,
                               AAResults &Aliases) const {
  if (Planned.FinalFingerprint && Planned.FinalFingerprint != fingerprintOf(MF))
    complain(MF,
             "its code differs from that of its trial compile, so it may be "
             "slower than stock's");
  const std::string Fault =
      FinalFunction(MF, Isa.gpu(), Aliases).findFault(Planned.StockCode.get());
  if (Fault.empty())
    return;
  if (Reordered)
    fail(MF.getFunction(),
         "the verifier rejects its final code, since " + Fault);
  else
    complain(MF, "LLVM's own code has a fault that we cannot repair: " + Fault);
}

bool FunctionScheduler::run(Stage When, MachineFunction &MF,
                            const Analyses &Facts) {
  Cap.reset();
  bool Changed = When == Planned.Start && start(MF);
  if (!Planned.covers(When))
    return Changed;
  RegionBuilder Builder{Isa, Facts, {MF, Isa, Asked.OverruleHints}, {}, {}};
  Builder.KeepFences = Asked.KeepFences;
  if (When == Stage::AfterAllocation) {
    const Resources Used = resourcesOf(MF, Isa, Asked);
    if (IsTrial && Planned.Stock && !fitsAsWell(Used, *Planned.Stock))
      return false; // The guard will reject this trial whatever we do.
    Builder.Waves = Used.Waves;
  } else {
    Builder.Waves = Planned.Stock.value_or(Resources()).Waves;
    Cap.emplace(MF, Isa.gpu(), Builder.Waves.waves());
    Builder.Budget =
        budgetOf(MF, Isa.gpu(), Planned, Asked, Builder.Waves.waves());
  }

  const std::vector<MachineRegion> Regions = findRegions(MF, Facts.Loops);
  const auto Heats = map_to_vector(Regions, heatOf);
  const double TotalHeat = sum_of(Heats);
  const Checker Judge(MF, Facts.Aliases, !Asked.OverruleHints);
  std::vector<RegionPlan> &Plans = Planned.regions(When);
  Plans.resize(Regions.size());
  for (const auto &[Index, Where, Chosen] : enumerate(Regions, Plans)) {
    if (Chosen.Fingerprint == 0 && !Planned.FinalFingerprint)
      Chosen = planRegion(Builder, Where, Index, Heats[Index] / TotalHeat);
    else if (Chosen.Fingerprint != fingerprintOf(Where.instructions()))
      Chosen.Declined = "it differs from the region that the trial compile saw";
    if (Chosen.Declined.empty())
      Changed |= Chosen.Choice.rotates()
                     ? applyRotation(Where, Chosen, Judge, Facts)
                     : apply(Where, Chosen, Judge, Facts.Intervals);
    if (IsTrial)
      continue;
    reportRegion(When, Where, Chosen);
    if (Chosen.Dump)
      dumpRegion(*Chosen.Dump, MF, Index, Asked.DumpDirectory);
  }
  Reordered |= Changed;
  return Changed;
}

} // namespace coexec
