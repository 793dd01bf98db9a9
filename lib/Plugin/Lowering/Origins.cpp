//===- Origins.cpp - Facts that travel with an instruction ----------------===//

#include "coexec/Plugin/Lowering/Origins.h"
#include "coexec/Check/Reordering.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;

namespace coexec {
namespace {

/// LLVM's own annotation, which says what memory a fence waits for.
constexpr StringRef SpacePrefix = "amdgpu-synchronize-as";
constexpr StringRef NumberPrefix = "coexec-number";
constexpr StringRef FactPrefix = "coexec";
constexpr StringRef LdsOnlyFact = "lds-only";
constexpr StringRef UntilLastTripFact = "lds-only-until-last-trip";
constexpr StringRef UniformFact = "uniform";
constexpr StringRef ConstantFact = "constant";

/// For what LLVM made after the numbering. All such accesses count as one.
constexpr unsigned Unnumbered = 1;

bool accessesMemory(const ParsedInstruction &I) {
  return (I.Desc->mayLoad() || I.Desc->mayStore()) &&
         !I.Opcode.is(Kind::Wait) && !I.Opcode.is(OpcodeTrait::Prefetch);
}

bool concernsOtherWaves(const MachineInstr &MI) {
  if (arrivesAtBarrier(MI))
    return true;
  if (MI.isInlineAsm()) {
    const auto Read = readStatement(MI);
    return any_of(Read->Instructions, accessesMemory);
  }
  const auto IsShared = [](const MachineMemOperand *Place) {
    return Place->getAddrSpace() != AMDGPUAS::PRIVATE_ADDRESS &&
           Place->getAddrSpace() != AMDGPUAS::CONSTANT_ADDRESS;
  };
  return MI.mayLoadOrStore(MachineInstr::IgnoreBundle) && !MI.isBundle() &&
         !is(MI, Kind::Wait) && !is(MI, OpcodeTrait::Prefetch) &&
         (MI.memoperands_empty() || any_of(MI.memoperands(), IsShared));
}

/// Whether the place of \p MI among a wave's own accesses matters.
bool holdsItsPlace(const MachineInstr &MI) {
  if (MI.isBundle() || MI.isDereferenceableInvariantLoad())
    return false;
  // Restoring a barrier's place must not take it past its fence or its wait.
  const bool HasSideEffects = MI.hasUnmodeledSideEffects() &&
                              !MI.isTerminator() &&
                              !is(MI, OpcodeTrait::PipelineHint);
  return HasSideEffects || concernsOtherWaves(MI) || accessesScratch(MI);
}

std::optional<unsigned> numberOf(const MachineInstr &MI) {
  for (const auto &[Prefix, Name] : MMRAMetadata(MI.getMMRAMetadata()))
    if (unsigned Number = 0;
        Prefix == NumberPrefix && to_integer(Name, Number, 10))
      return Number;
  return std::nullopt;
}

void annotate(MachineInstr &MI, StringRef Prefix, StringRef Name) {
  const MMRAMetadata Old(MI.getMMRAMetadata());
  SmallVector<MMRAMetadata::TagT> Tags(Old.begin(), Old.end());
  Tags.emplace_back(Prefix, Name);
  sort(Tags);
  MachineFunction &MF = *MI.getMF();
  MI.setMMRAMetadata(MF,
                     MMRAMetadata::getMD(MF.getFunction().getContext(), Tags));
}

bool hasFact(const MachineInstr &MI, StringRef Fact) {
  return MMRAMetadata(MI.getMMRAMetadata()).hasTag(FactPrefix, Fact);
}

} // namespace

bool arrivesAtBarrier(const MachineInstr &MI) {
  if (isOpaqueAssembly(MI))
    return StringRef(MI.getOperand(0).getSymbolName())
        .contains_insensitive(opcodes::Barrier);
  return holds(MI, OpcodeTrait::SignalsBarrier);
}

bool synchronisesOnlyLds(const MachineInstr &MI) {
  const MMRAMetadata Tags(MI.getMMRAMetadata());
  return Tags.hasTag(SpacePrefix, "local") &&
         !Tags.hasTag(SpacePrefix, "global");
}

void markLdsOnly(MachineInstr &MI) {
  if (!synchronisesOnlyLds(MI))
    annotate(MI, SpacePrefix, "local");
  annotate(MI, FactPrefix, LdsOnlyFact);
}

void markLdsOnlyUntilLastTrip(MachineInstr &MI) {
  annotate(MI, FactPrefix, UntilLastTripFact);
}

bool isMarkedLdsOnlyUntilLastTrip(const MachineInstr &MI) {
  return hasFact(MI, UntilLastTripFact);
}

void markUniform(MachineInstr &MI) { annotate(MI, FactPrefix, UniformFact); }

void markConstant(MachineInstr &MI) { annotate(MI, FactPrefix, ConstantFact); }

bool isMarkedLdsOnly(const MachineInstr &MI) {
  return hasFact(MI, LdsOnlyFact);
}

bool isMarkedConstant(const MachineInstr &MI) {
  return hasFact(MI, ConstantFact);
}

void numberAccesses(MachineFunction &MF) {
  unsigned Number = Unnumbered;
  for (MachineInstr &MI : instructionsOf(MF)) {
    if (!concernsOtherWaves(MI) && !holdsItsPlace(MI))
      continue;
    annotate(MI, NumberPrefix, std::to_string(Number + 1));
    // The further instructions of a statement take the next numbers.
    Number += std::max<size_t>(1, opcodesOf(MI).size());
  }
}

std::optional<unsigned> placeOf(const MachineInstr &MI) {
  return MI.getMMRAMetadata() && holdsItsPlace(MI) ? numberOf(MI)
                                                   : std::nullopt;
}

bool hasAuthorsAnnotation(const MachineInstr &MI) {
  return any_of(MMRAMetadata(MI.getMMRAMetadata()),
                [](const auto &Tag) { return Tag.first != NumberPrefix; });
}

void forbidMerging(MachineFunction &MF) {
  for (MachineInstr &MI : instructionsOf(MF))
    if (MI.getMMRAMetadata())
      MI.setFlag(MachineInstr::NoMerge);
}

verify::Origin originOf(const MachineInstr &MI, unsigned Part) {
  verify::Origin Known;
  if (!concernsOtherWaves(MI))
    return Known;
  Known.Id = numberOf(MI).value_or(Unnumbered);
  Known.IsConstant = isMarkedConstant(MI);
  Known.IsLdsOnly = isMarkedLdsOnly(MI);
  Known.IsOrdered = isAtomicOrVolatile(MI);
  if (!MI.isInlineAsm() || isOpaqueAssembly(MI))
    return Known;
  const auto Read = readStatement(MI);
  const ParsedInstruction &I = Read->Instructions[Part];
  if (!accessesMemory(I) && !I.Opcode.is(OpcodeTrait::SignalsBarrier))
    return {};
  Known.Id += Known.Id == Unnumbered ? 0 : Part;
  Known.IsOrdered = accessesMemory(I) && I.Desc->mayStore() &&
                    !I.Opcode.is(OpcodeTrait::LoadsIntoLds);
  return Known;
}

} // namespace coexec
