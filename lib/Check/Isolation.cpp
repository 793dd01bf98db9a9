//===- Isolation.cpp - No global write comes near an LDS-only barrier -----===//
//
// Searches outward from each write, where the scheduler solves a dataflow
// problem. That all waves meet the same barriers is taken on trust.
//
//===----------------------------------------------------------------------===//

#include "coexec/Check/Reordering.h"
#include "coexec/Check/Walks.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

bool mayPassSignal(const Action &A) {
  if (A.Opcode->Runs == verify::Pipeline::Lds)
    return A.Stores;
  return !A.Opcode->has(verify::Wait, verify::FillsLds) &&
         (A.Loads || A.Stores || A.Opcode->has(verify::TalksToWaves));
}

bool callsFunctionWithoutMemory(const MachineInstr &Call) {
  return any_of(Call.operands(), [](const MachineOperand &MO) {
    const auto *F =
        MO.isGlobal() ? dyn_cast<Function>(MO.getGlobal()) : nullptr;
    return F && F->doesNotAccessMemory() && F->hasNoSync();
  });
}

/// Whether \p MI can pass a signal to or from another wave without a barrier.
bool communicates(const MachineInstr &MI) {
  if (MI.isInlineAsm())
    return isOpaqueAssembly(MI) || any_of(actionsOf(MI), mayPassSignal);
  if (MI.isCall(MachineInstr::IgnoreBundle))
    return !callsFunctionWithoutMemory(MI);
  return isAtomicOrVolatile(MI);
}

/// Where LLVM has replaced the arguments, this mark is all that is left of
/// them.
bool isMarkedUnwritten(const MachineMemOperand *Place) {
  const MDNode *Scopes = Place->getAAInfo().Scope;
  return Scopes && any_of(Scopes->operands(), [](const MDOperand &Scope) {
           return cast<MDNode>(Scope)->getOperand(0).equalsStr(
               "coexec-unwritten");
         });
}

bool mayChange(const MachineMemOperand *Place) {
  if (isMarkedUnwritten(Place))
    return false;
  if (Place->isInvariant() || !Place->getValue())
    return !Place->isInvariant();
  SmallVector<const Value *> Bases;
  getUnderlyingObjects(Place->getValue(), Bases);
  return any_of(Bases, [](const Value *Base) {
    return !isa<Argument>(Base) || !cast<Argument>(Base)->hasNoAliasAttr() ||
           !cast<Argument>(Base)->onlyReadsMemory();
  });
}

std::optional<Violation> checkConstantLoads(const MachineFunction &MF,
                                            const IsolationClaims &Claims) {
  const auto Code = instructionsOf(MF);
  const bool Communicates = any_of(Code, communicates);
  for (const MachineInstr &MI : Code)
    if (Claims.ConstantLoads.contains(&MI) &&
        (Communicates || MI.memoperands_empty() ||
         any_of(MI.memoperands(), mayChange)))
      return Violation{&MI, "reads memory that may change"};
  return std::nullopt;
}

bool writesSharedMemory(const MachineInstr &MI) {
  const verify::Meaning &Opcode = meaningOf(MI);
  if (communicates(MI))
    return true;
  if (MI.isBundle() || MI.isInlineAsm() || MI.isCall())
    return false;
  return MI.mayStore() && Opcode.Runs != verify::Pipeline::Lds &&
         !Opcode.has(verify::Wait, verify::FillsLds) &&
         (MI.memoperands_empty() ||
          any_of(MI.memoperands(), [](const MachineMemOperand *M) {
            return M->getAddrSpace() != AMDGPUAS::PRIVATE_ADDRESS;
          }));
}

/// Whether a barrier with its fences may not be enough to publish \p MI.
bool outlastsBarriers(const MachineInstr &MI) {
  return communicates(MI) ||
         (writesSharedMemory(MI) &&
          meaningOf(MI).has(verify::CopiesLds, verify::OnScalarUnit));
}

/// Looks for one of \p Claimed on any path from the writes, in one direction. A
/// path ends once it has met each of \p Stops in turn, if there are any.
const MachineInstr *findFromWrites(
    const MachineFunction &MF, const DenseSet<const MachineInstr *> &Claimed,
    bool Forward, ArrayRef<verify::Feature> Stops,
    function_ref<bool(const MachineInstr &)> IsWrite = writesSharedMemory) {
  SmallVector<const MachineInstr *> Writes;
  for (const MachineInstr &MI : instructionsOf(MF))
    if (IsWrite(MI))
      Writes.push_back(&MI);
  const MachineInstr *Found = nullptr;
  followPaths(Writes, Forward, [&](const MachineInstr &MI, unsigned &Met) {
    if (Found || IsWrite(MI))
      return false;
    if (Claimed.contains(&MI))
      Found = &MI;
    Met += !Stops.empty() && meaningOf(MI).has(Stops[Met]) ? 1 : 0;
    return Stops.empty() || Met < Stops.size();
  });
  return Found;
}

} // namespace

bool isLdsOnly(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag("coexec", "lds-only");
}

bool isLdsOnlyUntilLastTrip(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata())
      .hasTag("coexec", "lds-only-until-last-trip");
}

bool isUniform(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag("coexec", "uniform");
}

bool isConstantLoad(const MachineInstr &MI) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag("coexec", "constant");
}

std::optional<Violation> checkIsolation(const MachineFunction &MF,
                                        const IsolationClaims &Claims) {
  if (auto Found = checkConstantLoads(MF, Claims))
    return Found;
  if (const MachineInstr *Stale =
          findFromWrites(MF, Claims.ScalarLoads, /*Forward=*/true, {}))
    return Violation{Stale, "could miss a write if it were a scalar load"};
  if (const MachineInstr *Late = findFromWrites(
          MF, Claims.LdsOnly, /*Forward=*/true, {}, outlastsBarriers))
    return Violation{Late,
                     "can follow a signal, or a write that no fence finishes"};
  const StringRef Gpu = MF.getSubtarget().getCPU();
  SmallVector<verify::Feature> Backward{verify::WholeBarrier};
  if (Gpu.starts_with("gfx12"))
    Backward = {verify::AwaitsBarrier, verify::SignalsNumberedBarrier};
  auto Forward = to_vector(reverse(Backward));
  if (!Gpu.starts_with("gfx9")) {
    Backward.push_back(verify::Fence);
    Forward.insert(Forward.begin(), verify::Fence);
    Forward.push_back(verify::Fence);
  }
  if (const MachineInstr *Late =
          findFromWrites(MF, Claims.LdsOnly, /*Forward=*/true, Forward))
    return Violation{Late, "can follow a write to global memory"};
  if (const MachineInstr *Last =
          findFromWrites(MF, Claims.LdsOnly, /*Forward=*/false, Backward))
    return Violation{
        Last, "has no full barrier between it and a write to global memory"};
  return std::nullopt;
}

} // namespace coexec
