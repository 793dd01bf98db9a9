//===- Remarks.cpp - Tells the user what happened -------------------------===//
//
// Everything is a plain remark, so that -pass-remarks=coexec tells the whole
// story, including what was left alone.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Remarks.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include <cmath>

using namespace llvm;

namespace coexec {
namespace {

using Remark = MachineOptimizationRemark;
using NV = DiagnosticInfoOptimizationBase::Argument;

template <typename Writer>
void emit(MachineBasicBlock &MBB, StringRef Name, Writer Write) {
  MachineOptimizationRemarkEmitter(*MBB.getParent(), nullptr).emit([&] {
    const auto Located = find_if(MBB, [](const MachineInstr &MI) {
      return !MI.isDebugInstr() && MI.getDebugLoc() &&
             MI.getDebugLoc().getLine() != 0;
    });
    Remark R("coexec", Name,
             Located == MBB.end() ? DebugLoc() : Located->getDebugLoc(), &MBB);
    R << MBB.getParent()->getName() << ": ";
    Write(R);
    return R;
  });
}

void diagnose(const Function &F, const Twine &Message,
              DiagnosticSeverity Severity) {
  F.getContext().diagnose(DiagnosticInfoGeneric(
      "coexec: in function '" + F.getName() + "': " + Message, Severity));
}

NV cycles(StringRef Key, double Cycles) { return {Key, std::lround(Cycles)}; }

void describeOutcome(Remark &R, const Outcome &Stock, const Outcome &Ours) {
  if (!Ours.Loops.empty() && Ours.Loops.size() == Stock.Loops.size())
    R << "modelled loop cycles "
      << cycles("StockLoopCycles", Stock.loopCycles()) << " -> "
      << cycles("LoopCycles", Ours.loopCycles()) << ", matrix unit busy for "
      << NV("MatrixCycles", Ours.matrixCycles()) << ", ";
  R << "registers " << NV("StockRegisters", Stock.Used.VectorRegisters)
    << " -> " << NV("Registers", Ours.Used.VectorRegisters) << ", scratch "
    << NV("StockScratch", Stock.Used.ScratchBytes) << " -> "
    << NV("Scratch", Ours.Used.ScratchBytes) << ", waves "
    << NV("StockWaves", Stock.Used.Waves.waves()) << " -> "
    << NV("Waves", Ours.Used.Waves.waves());
}

void describePlan(Remark &R, const Plan &P) {
  if (P.BeforeAllocation)
    R << NV("Plan", P.AfterAllocation ? "pre-RA and post-RA" : "pre-RA")
      << " with a margin of " << NV("Margin", P.Margin) << " registers"
      << (P.rotates() ? ", rotating loops" : "");
  else
    R << NV("Plan", P.AfterAllocation ? "post-RA only" : "stock code");
}

} // namespace

void warn(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Warning);
}

void fail(const Function &F, const Twine &Message) {
  diagnose(F, Message, DS_Error);
}

void reportRegion(Stage When, const MachineRegion &Where,
                  const RegionPlan &Chosen) {
  MachineBasicBlock &First = *Where.Blocks.front();
  const StringRef StageName =
      When == Stage::BeforeAllocation ? "pre-RA" : "post-RA";
  const std::string Name = (Twine(Where.IsLoop ? "loop" : "block") + " bb." +
                            Twine(First.getNumber()))
                               .str();
  if (!Chosen.Trace.empty())
    errs() << ("coexec: " + First.getParent()->getName() + ": " + StageName +
               " " + Name + "\n" + Chosen.Trace)
                  .str();
  const bool Declined = !Chosen.Declined.empty();
  emit(First, Declined ? "RegionLeftAlone" : "RegionScheduled", [&](Remark &R) {
    R << NV("Stage", StageName) << " " << NV("Region", Name) << ": ";
    if (Declined) {
      R << "left alone: " << NV("Reason", Chosen.Declined);
      return;
    }
    const Decision &D = Chosen.Choice;
    R << "ordering " << NV("Ordering", D.Ordering) << ", modelled cycles "
      << cycles("CyclesBefore", D.CyclesBefore) << " -> "
      << cycles("CyclesAfter", D.CyclesAfter);
    if (When == Stage::BeforeAllocation)
      R << ", live vector registers " << NV("VectorBefore", D.PeakBefore.Vector)
        << " -> " << NV("VectorAfter", D.PeakAfter.Vector) << ", scalar "
        << NV("ScalarBefore", D.PeakBefore.Sgprs) << " -> "
        << NV("ScalarAfter", D.PeakAfter.Sgprs);
    if (D.rotates())
      R << ", rotated by "
        << NV("HeadSize", D.Rotation.Nodes.size() - D.Rotation.HeadBegin)
        << " instructions";
  });
}

void reportVerdict(MachineFunction &MF, const Verdict &Reached) {
  for (const Rejection &Tried : Reached.Rejections) {
    emit(MF.front(), "Retreat", [&](Remark &R) {
      R << "rejected ";
      describePlan(R, Tried.Rejected);
      R << ": " << NV("Reason", Tried.Reason);
    });
  }
  emit(MF.front(), "Verdict", [&](Remark &R) {
    R << "chose ";
    describePlan(R, Reached.Chosen);
    if (Reached.Stock && Reached.Ours) {
      R << ": ";
      describeOutcome(R, *Reached.Stock, *Reached.Ours);
    }
    if (!Reached.Restriction.empty())
      R << " (" << NV("Restriction", Reached.Restriction) << ")";
  });
}

void reportDeclined(MachineFunction &MF, const Twine &Reason) {
  emit(MF.front(), "FunctionLeftAlone",
       [&](Remark &R) { R << "left alone: " << NV("Reason", Reason.str()); });
}

void reportNarrowing(MachineFunction &MF, unsigned Proved, unsigned Promised) {
  emit(MF.front(), "BarriersNarrowed", [&](Remark &R) {
    R << "global loads may cross " << NV("Instructions", Proved)
      << " barrier, fence and wait instructions that no global write comes "
         "near";
    if (Promised != 0)
      R << ", and " << NV("Promised", Promised) << " on the author's word";
  });
}

void reportAddedWaits(MachineBasicBlock &First, unsigned Places) {
  emit(First, "WaitsAdded", [&](Remark &R) {
    R << "added or tightened waits in " << NV("Places", Places)
      << " places, which LLVM missed or stock's code has";
  });
}

void reportPadding(MachineInstr &Padded, unsigned States) {
  emit(*Padded.getParent(), "HazardPadded", [&](Remark &R) {
    R << "added " << NV("WaitStates", States) << " wait states before "
      << NV("Opcode", opcodeName(Padded)) << " for a hazard that LLVM missed";
  });
}

} // namespace coexec
