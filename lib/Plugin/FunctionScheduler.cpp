//===- FunctionScheduler.cpp - Carries out a plan on a function -----------===//

#include "coexec/Plugin/FunctionScheduler.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Plugin/LdsOnlyBarriers.h"
#include "coexec/Plugin/Remarks.h"
#include "coexec/Plugin/Reorder.h"
#include "coexec/Schedule/RegionFile.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StableHashing.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

uint64_t fingerprintOf(ArrayRef<MachineInstr *> Code) {
  SmallVector<stable_hash, 0> Words;
  for (const MachineInstr *MI : Code) {
    Words.push_back(MI ? MI->getOpcode() : 0);
    if (!MI)
      continue;
    for (const MachineOperand &MO : MI->operands()) {
      if (MO.isReg())
        Words.push_back(uint64_t{MO.getReg().id()} << 32 | MO.getSubReg());
      else if (MO.isImm())
        Words.push_back(MO.getImm());
    }
  }
  return stable_hash_combine(Words);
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

  const Region R = Builder.build(Where);
  if (!Asked.DumpDirectory.empty())
    Result.Dump = R;
  raw_string_ostream Trace(Result.Trace);
  SearchOptions Options;
  Options.Level = Asked.Level;
  Options.Share = Share;
  Options.OnlyOrdering = Asked.Ordering;
  Options.Trace = Asked.Trace ? &Trace : nullptr;
  Options.Refining = R.Allocated && Planned.BeforeAllocation;
  if (!R.Allocated && Index < Planned.Earlier.size() &&
      Planned.Earlier[Index].Fingerprint == Result.Fingerprint &&
      !Planned.Earlier[Index].Choice.Nodes.empty())
    Options.Earlier = &Planned.Earlier[Index].Choice;
  Result.Choice = findOrder(R, Options);
  if (is_sorted(Result.Choice.Nodes))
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
                   Judge.check(Before, After)) {
      const std::string Reason =
          "the checker rejected its new order: " + Found->describe();
      complain(*Where.Blocks.front()->getParent(),
               "a region keeps its order, since " + Reason);
      if (!IsTrial)
        Chosen.Declined = Reason;
      return false;
    }
  }
  for (const auto &[MBB, After] : zip_equal(Where.Blocks, Wanted))
    if (!After.empty())
      reorder(*MBB, After, LIS);
  return true;
}

bool FunctionScheduler::narrowBarriers(MachineFunction &MF) const {
  const unsigned Tagged = tagLdsOnlyBarriers(MF, Isa.gpu());
  if (Tagged == 0)
    return false;
  if (const std::optional<Violation> Found = checkIsolation(MF)) {
    complain(MF, "its barriers stay as they are, since " + Found->describe());
    untagLdsOnlyBarriers(MF);
    return false;
  }
  if (!IsTrial)
    reportNarrowing(MF, Tagged);
  return true;
}

void FunctionScheduler::complain(const MachineFunction &MF,
                                 const Twine &Message) const {
  if (!IsTrial)
    (Asked.FatalChecks ? fail : warn)(MF.getFunction(), Message);
}

bool FunctionScheduler::run(Stage When, MachineFunction &MF,
                            const Analyses &Facts) {
  Cap.reset();
  if (!Planned.covers(When))
    return false;
  const bool IsFirstStage =
      When == Stage::BeforeAllocation || !Planned.BeforeAllocation;
  bool Changed = IsFirstStage && Planned.NarrowsBarriers && narrowBarriers(MF);
  RegionBuilder Builder{Isa, Facts, {MF, Isa, Asked.OverruleHints}, {}, {}};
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
    if (Chosen.Fingerprint != fingerprintOf(Where.instructions()))
      Chosen = planRegion(Builder, Where, Index, Heats[Index] / TotalHeat);
    if (Chosen.Declined.empty())
      Changed |= apply(Where, Chosen, Judge, Facts.Intervals);
    if (IsTrial)
      continue;
    reportRegion(When, Where, Chosen);
    if (Chosen.Dump)
      dumpRegion(*Chosen.Dump, MF, Index, Asked.DumpDirectory);
  }
  return Changed;
}

} // namespace coexec
