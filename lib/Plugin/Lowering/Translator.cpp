//===- Translator.cpp - From MachineInstr to the model --------------------===//

#include "coexec/Plugin/Lowering/Translator.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Model/Dependences.h"
#include "coexec/Plugin/Lowering/MachineRegion.h"
#include "coexec/Plugin/Lowering/Statements.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"

using namespace llvm;

namespace coexec {
namespace {

constexpr unsigned DwordBits = 32;

bool isLiteral(int64_t Bits) {
  constexpr uint32_t Magnitude = 0x7fffffff;
  constexpr uint32_t InlineFloats[] = {0x3f000000, 0x3f800000, 0x40000000,
                                       0x40800000, 0x3e22f983};
  return (Bits < -16 || Bits > 64) &&
         !is_contained(InlineFloats, Bits & Magnitude);
}

bool isEncoded(const MachineOperand &MO) {
  const MachineInstr &MI = *MO.getParent();
  const MCInstrDesc &Desc = MI.getDesc();
  const bool Accesses = MI.mayLoadOrStore(MachineInstr::IgnoreBundle);
  const unsigned Described =
      Desc.getNumOperands() + Desc.NumImplicitUses + Desc.NumImplicitDefs;
  if (MO.isImplicit())
    return !Accesses && MO.getOperandNo() < Described;
  // A 16-bit load keeps the other half of its register without reading it.
  return !(Accesses && MO.isUse() && MO.isTied() &&
           is(MI, OpcodeTrait::HalfAccess));
}

/// Gives \p Whole the timing of \p Parts. It is queued as the last of them that
/// matters most: an access before arithmetic, and a wait before a barrier.
void combine(ArrayRef<Instruction> Parts, Instruction &Whole) {
  const auto Rank = [](const Instruction &I) {
    return std::tuple(I.Op.Is == Kind::Matrix, I.Op.accessesMemory(),
                      I.Op.Is == Kind::Wait, I.Op.Is != Kind::Nop, I.Op.Is);
  };
  const Instruction *Main = &Parts.front();
  for (const Instruction &I : Parts) {
    Main = Rank(I) >= Rank(*Main) ? &I : Main;
    if (Parts.size() > 1)
      Whole.Parts.push_back({I.Opcode, I.Op});
  }
  Whole.Opcode = Main->Opcode;
  Whole.Op = Main->Op;
}

} // namespace

Translator::Translator(InstructionSet &Isa, const MachineFunction &MF,
                       Operands Kept)
    : Isa(Isa), MF(MF), TRI(*MF.getSubtarget().getRegisterInfo()), Kept(Kept),
      DwordMasks(32) {
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index) {
    const unsigned Offset = TRI.getSubRegIdxOffset(Index);
    if (TRI.getSubRegIdxSize(Index) == DwordBits && Offset % DwordBits == 0 &&
        Offset / DwordBits < DwordMasks.size())
      DwordMasks[Offset / DwordBits] = TRI.getSubRegIndexLaneMask(Index);
  }
}

RegisterRange Translator::rangeOf(Register Virtual) {
  const auto [Entry, IsNew] = Numbered.try_emplace(Virtual);
  if (IsNew) {
    const TargetRegisterClass *Class = MF.getRegInfo().getRegClass(Virtual);
    const auto File = StringSwitch<RegisterFile>(TRI.getRegClassName(Class))
                          .StartsWith("AV_", RegisterFile::AnyVector)
                          .StartsWith("AGPR", RegisterFile::Agpr)
                          .StartsWith("AReg", RegisterFile::Agpr)
                          .StartsWith("V", RegisterFile::Vgpr)
                          .Default(RegisterFile::Sgpr);
    const auto Count = static_cast<uint16_t>(
        divideCeil(TRI.getRegSizeInBits(*Class).getFixedValue(), DwordBits));
    Entry->second = {NextNumber, Count, File};
    NextNumber += Count;
  }
  return Entry->second;
}

void Translator::addOperand(Instruction &I, const MachineOperand &MO) {
  const Role Use = MO.isDef() ? Role::Write : Role::Read;
  if (MO.getReg().isPhysical()) {
    Isa.addOperand(I, MO.getReg(), Use);
    return;
  }
  if (MO.isUse() && MO.isUndef())
    return;
  RegisterRange Range = rangeOf(MO.getReg());
  if (const unsigned Part = MO.getSubReg(); Part != 0) {
    Range.First += TRI.getSubRegIdxOffset(Part) / DwordBits;
    Range.Count = divideCeil(TRI.getSubRegIdxSize(Part), DwordBits);
    if (MO.isDef() && TRI.getSubRegIdxSize(Part) < DwordBits)
      I.Operands.push_back({Range, Role::Read}); // The other half lives on.
  }
  I.Operands.push_back({Range, Use});
}

/// The waits that LLVM's memory model turns \p Fence into.
Operation Translator::fenceOperation(const MachineInstr &Fence) const {
  const auto Scope = static_cast<SyncScope::ID>(Fence.getOperand(1).getImm());
  const StringRef Name =
      MF.getFunction().getContext().getSyncScopeName(Scope).value_or("");
  Operation Op = simpleOperation(Kind::Wait, 1, Soft);
  if (Name.starts_with("singlethread") || Name.starts_with("wavefront"))
    return Op;
  const MMRAMetadata Tags(Fence.getMMRAMetadata());
  constexpr StringRef Spaces = "amdgpu-synchronize-as";
  const auto Covers = [&](StringRef Space) {
    return !Tags.hasTagWithPrefix(Spaces) || Tags.hasTag(Spaces, Space);
  };
  if (Covers("local") && !Name.ends_with("one-as"))
    Op.Waits.require(Counter::Lds, 0);
  if (Covers("global") &&
      !(Isa.gpu().WorkgroupSharesCache && Name.starts_with("workgroup"))) {
    Op.Waits.require(Counter::Load, 0);
    Op.Waits.require(Counter::Store, 0);
  }
  return Op;
}

Instruction Translator::translate(const MachineInstr &MI) {
  Instruction I =
      Isa.describe(MI.getOpcode())
          .value_or(Instruction{{}, simpleOperation(Kind::Scalar), {}, {}});
  SmallVector<std::optional<unsigned>, 4> Sources;
  std::optional<unsigned> Immediate;
  for (const MachineOperand &MO : MI.operands()) {
    const size_t Before = I.Operands.size();
    if (MO.isReg() && MO.getReg().isValid() && (Kept == All || isEncoded(MO)))
      addOperand(I, MO);
    else if (MO.isImm())
      Immediate = MO.getImm();
    if (!Isa.isSourceField(MI.getOpcode(), MO.getOperandNo()))
      continue;
    Sources.push_back(I.Operands.size() > Before
                          ? std::optional<unsigned>(Before)
                          : std::nullopt);
    I.Fields.HasLiteral |= MO.isImm() && isLiteral(MO.getImm());
  }
  InstructionSet::assignFields(I, Sources);

  if (MI.isInlineAsm())
    timeStatement(MI, I);
  else if (isFoldedBranch(MI))
    timeFoldedBranch(MI, I);
  else if (MI.isMetaInstruction() || MI.isBundle())
    I.Op = {};
  else if (MI.isCopy())
    I.Op = copyOperation(I);
  else if (I.is(OpcodeTrait::Fence))
    I.Op = fenceOperation(MI);
  else if (Immediate)
    applyImmediate(Isa.gpu(), I.Opcode, *Immediate, I.Op);
  if (I.Op.Is == Kind::Memory && accessesScratch(MI))
    I.Op.Traits |= Scratch;
  return I;
}

void Translator::timeStatement(const MachineInstr &Asm, Instruction &I) {
  if (isEmptyAssembly(Asm)) {
    I.Op = {};
    I.Op.markAsAssembly();
    I.Parts = {{I.Opcode, I.Op}}; // LLVM waits for its operands all the same.
  } else if (const auto Parts = partsOf(Asm, Isa); !Parts.empty()) {
    combine(map_to_vector(Parts, std::mem_fn(&StatementPart::Timing)), I);
  }
}

void Translator::timeFoldedBranch(const MachineInstr &Header, Instruction &I) {
  std::vector<Instruction> Parts;
  unsigned RareDepth = 0; // Open skips, from the first of a rare block.
  for (const MachineInstr &MI : membersOf(Header)) {
    if (isJoinMarker(MI)) {
      RareDepth -= std::min<unsigned>(RareDepth, MI.getOperand(0).getImm());
    } else if (RareDepth != 0) {
      RareDepth += isSkipMarker(MI) ? 1 : 0;
    } else if (isSkipMarker(MI)) {
      const OpcodeRef Skip(opcodes::BranchWithoutLanes);
      Parts.push_back({Skip, simpleOperation(Kind::Scalar, 1, Branch), {}, {}});
      RareDepth = isRare(BranchProbability::getRaw(MI.getOperand(0).getImm()));
    } else if (!MI.isMetaInstruction()) {
      Parts.push_back(translate(MI));
    }
  }
  // LLVM will wait for a load that the conditional block itself uses.
  SmallVector<WaitCounts> Waits(Parts.size());
  for (const Dependence &D : findDependences(Parts, /*IsLoop=*/false))
    if (const Counter C = Parts[D.From].Op.Counts;
        D.ReadsResult && C != Counter::None)
      Waits[D.To].require(
          C, count_if(ArrayRef(Parts).slice(D.From + 1, D.To - D.From - 1),
                      [&](const Instruction &Younger) {
                        return Younger.Op.Counts == C;
                      }));
  combine(Parts, I);
  for (size_t N = I.Parts.size(); N-- > 0;) {
    if (Waits[N].counters() == 0)
      continue;
    Operation Wait = simpleOperation(Kind::Wait);
    Wait.Waits = Waits[N];
    I.Parts.insert(I.Parts.begin() + N, {OpcodeRef(opcodes::Wait), Wait});
  }
}

std::vector<RegisterRange> Translator::liveAt(SlotIndex Slot,
                                              const LiveIntervals &LIS) {
  std::vector<RegisterRange> Live;
  for (unsigned N = 0; N < MF.getRegInfo().getNumVirtRegs(); ++N) {
    const Register Virtual = Register::index2VirtReg(N);
    if (!LIS.hasInterval(Virtual) || !LIS.getInterval(Virtual).liveAt(Slot))
      continue;
    const LiveInterval &Interval = LIS.getInterval(Virtual);
    const RegisterRange Whole = rangeOf(Virtual);
    LaneBitmask Lanes;
    for (const LiveInterval::SubRange &Part : Interval.subranges())
      if (Part.liveAt(Slot))
        Lanes |= Part.LaneMask;
    if (Lanes.none() || Whole.Count == 1) {
      Live.push_back(Whole);
      continue;
    }
    for (unsigned Dword = 0; Dword < Whole.Count; ++Dword) {
      if ((Lanes & DwordMasks[Dword]).none())
        continue;
      if (Dword != 0 && (Lanes & DwordMasks[Dword - 1]).any())
        ++Live.back().Count;
      else
        Live.push_back({Whole.First + Dword, 1, Whole.File});
    }
  }
  return Live;
}

} // namespace coexec
