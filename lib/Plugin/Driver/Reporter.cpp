//===- Reporter.cpp - Tells the user what happened ------------------------===//

#include "coexec/Plugin/Driver/Reporter.h"
#include "coexec/Judge/MoreWaves.h"
#include "coexec/Plugin/Driver/Assessor.h"
#include "coexec/Schedule/Problem/RegionFile.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

Field cycles(StringRef Key, double Cycles) {
  return {Key, std::lround(Cycles)};
}

Field percent(double Gain) {
  return {"GainPercent", static_cast<long>(100 * (Gain - 1))};
}

void describeVerdict(Remark &R, const Verdict &Judged) {
  const Figures &Stock = Judged.Theirs;
  const Figures &Ours = Judged.Ours;
  if (Judged.Gain && Ours.LoopCycles != 0)
    R << "modelled loop cycles " << cycles("StockLoopCycles", Stock.LoopCycles)
      << " -> " << cycles("LoopCycles", Ours.LoopCycles)
      << ", matrix unit busy for "
      << cycles("MatrixCycles", Ours.LoopMatrixCycles) << ", ";
  R << "registers " << Field("StockRegisters", Stock.VectorRegisters) << " -> "
    << Field("Registers", Ours.VectorRegisters) << ", scratch "
    << Field("StockScratch", Stock.ScratchBytes) << " -> "
    << Field("Scratch", Ours.ScratchBytes) << ", waves "
    << Field("StockWaves", Stock.Waves.waves()) << " -> "
    << Field("Waves", Ours.Waves.waves());
  if (Judged.Gain)
    R << "; the whole kernel takes "
      << cycles("StockKernelCycles", Stock.KernelCycles) << " -> "
      << cycles("KernelCycles", Ours.KernelCycles)
      << " cycles, a modelled gain of "
      << Field("Gain", formatv("{0:F2}", *Judged.Gain).str())
      << " over all kinds of memory";
}

/// Whether knowing the dynamic LDS might have let another plan win.
bool lacksLdsSize(const Choice &Reached) {
  const std::optional<Assessment> &Stock = Reached.stock().Result;
  return Stock && Stock->Judged->Code->launch().MayAddLds &&
         (&Reached.best() == &Reached.stock() ||
          any_of(Reached.Attempts,
                 [](const Attempt &A) { return A.LosingWaves.has_value(); }));
}

void describePlan(Remark &R, const Plan &P) {
  if (P.BeforeAllocation)
    R << Field("Plan", P.AfterAllocation ? "pre-RA and post-RA" : "pre-RA")
      << " with " << Field("Margin", P.Reserve) << " registers in reserve";
  else
    R << Field("Plan", P.AfterAllocation ? "post-RA only" : "stock code");
  if (!P.StockStrategy.empty())
    R << ", from " << Field("StockStrategy", P.StockStrategy);
  for (const Transform *T : P.Transforms)
    if (P.uses(T))
      R << ", " << T->Is.Label;
}

void describeOrder(Remark &R, const Decision &D, bool IsAllocated) {
  R << "ordering " << Field("Ordering", D.Ordering) << ", modelled cycles "
    << cycles("CyclesBefore", D.CyclesBefore) << " -> "
    << cycles("CyclesAfter", D.CyclesAfter);
  if (!IsAllocated)
    R << ", live vector registers "
      << Field("VectorBefore", D.PeakBefore.Vector) << " -> "
      << Field("VectorAfter", D.PeakAfter.Vector) << ", scalar "
      << Field("ScalarBefore", D.PeakBefore.Sgprs) << " -> "
      << Field("ScalarAfter", D.PeakAfter.Sgprs);
}

void dumpRegion(const Region &R, const MachineFunction &MF, size_t Index,
                StringRef Directory) {
  // File names end at 255 bytes, and mangled names need not.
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

void UserReporter::onFunctionChanged(MachineFunction &MF, const Transform &By,
                                     const Change &Edit) {
  emitDetail(MF.front(), By.Is.RemarkName,
             [&](Remark &R) { Edit.describe(R); });
}

void UserReporter::onRegionDone(const Site &At, size_t Index,
                                const RegionPlan &Chosen,
                                StringRef WhyLeftAlone) {
  MachineBasicBlock &First = *At.Where->Blocks.front();
  const bool IsAllocated = !At.Facts.Intervals;
  const StringRef StageName = IsAllocated ? "post-RA" : "pre-RA";
  const std::string Name = formatv(
      "{0} bb.{1}", At.Where->IsLoop ? "loop" : "block", First.getNumber());
  if (!Chosen.Trace.empty())
    errs() << formatv("coexec: {0}: {1} {2}\n{3}", At.MF.getName(), StageName,
                      Name, Chosen.Trace)
                  .str();
  // Most readers care for the matrix loops alone.
  const auto Emit =
      At.Where->IsLoop && At.Where->hasMatrixWork() ? emitRemark : emitDetail;
  Emit(First, WhyLeftAlone.empty() ? "RegionScheduled" : "RegionLeftAlone",
       [&](Remark &R) {
         R << Field("Stage", StageName) << " " << Field("Region", Name) << ": ";
         if (!WhyLeftAlone.empty()) {
           R << "left alone: " << Field("Reason", WhyLeftAlone);
           return;
         }
         describeOrder(R, Chosen.Choice, IsAllocated);
         Chosen.Edit->describe(R);
       });
  if (Chosen.Dump)
    dumpRegion(*Chosen.Dump, At.MF, Index, Asked.DumpDirectory);
}

void UserReporter::onCheckFailed(const Function &F, const Twine &Message) {
  (Asked.FatalChecks ? fail : warn)(F, Message);
}

void reportVerdict(MachineFunction &MF, const Choice &Reached) {
  const Attempt &Best = Reached.best();
  emitVerdict(MF, "Verdict", [&](Remark &R) {
    R << "chose ";
    describePlan(R, Best.Tried);
    if (Best.Result) {
      R << ": ";
      describeVerdict(R, Best.Result->Judged->AgainstStock);
    }
    // Without a trial the proof comes later, and fails the compile if it fails.
    if (Best.Result && !Best.Tried.keepsStockOrder())
      R << "; " << Field("Proof", describe(ProofNote::Holds));
    if (Reached.lacksProof())
      R << "; " << Field("Dropped", describe(ProofNote::DroppedPlan));
    if (!Reached.Restriction.empty())
      R << " (" << Field("Restriction", Reached.Restriction) << ")";
  });
  if (lacksLdsSize(Reached))
    emitVerdict(MF, "DynamicLdsUnknown", [](Remark &R) {
      R << "its dynamic LDS is not known, so a plan must win at every "
           "occupancy; state the size with coexec-dynamic-lds";
    });
  if (Best.Result && wantsRemarks(MF) && isKernel(MF))
    if (const std::string Advice = adviseOnWaves(*Best.Result->Judged->Code);
        !Advice.empty())
      emitVerdict(MF, "MoreWavesRecommended",
                  [&](Remark &R) { R << Field("Advice", Advice); });
  if (const std::optional<double> Gain = Reached.GainWithRestrict)
    emitVerdict(MF, "RestrictRecommended", [&](Remark &R) {
      R << "its loads could pass its stores if its pointer parameters were "
           "__restrict, "
           "for a modelled gain of "
        << percent(*Gain) << "% more";
    });
  if (const std::optional<double> Gain = Best.GainOverHints)
    emitVerdict(MF, "HintsOverruled", [&](Remark &R) {
      R << "overruled the hints about speed, for a modelled gain of at least "
        << percent(*Gain) << "%; coexec-overrule-hints=false keeps them";
    });
  if (const std::optional<double> Gain = Reached.GainWithoutBarriers)
    emitVerdict(MF, "OverrulingRecommended", [&](Remark &R) {
      R << "ignoring sched_barrier would give a modelled gain of at least "
        << percent(*Gain) << "% more; if none guards correctness, set "
        << "coexec-overrule-hints=true";
    });
  for (const Attempt &A : Reached.Attempts) {
    if (A.Rejection.empty())
      continue;
    emitDetail(MF.front(), "Retreat", [&](Remark &R) {
      R << "rejected ";
      describePlan(R, A.Tried);
      R << ": " << Field("Reason", A.Rejection);
    });
  }
}

void reportLeftAlone(MachineFunction &MF, StringRef Reason) {
  emitVerdict(MF, "FunctionLeftAlone", [&](Remark &R) {
    R << "left alone: " << Field("Reason", Reason);
  });
}

} // namespace coexec
