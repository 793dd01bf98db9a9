//===- Viewer.cpp - From an MCInst to the verifier's view -----------------===//

#include "coexec/Verify/Viewer.h"
#include "coexec/Isa/OperandReuse.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec::verify {
namespace {

std::optional<Registers> parseRegister(StringRef Name) {
  constexpr std::pair<StringRef, unsigned> Files[] = {
      {"VGPR", Registers::FirstVgpr},
      {"AGPR", Registers::FirstAgpr},
      {"SGPR", Registers::FirstSgpr}};
  for (const auto &[Prefix, First] : Files) {
    // A tuple's name lists its members, as in VGPR4_VGPR5.
    StringRef Rest = Name;
    unsigned Index = 0;
    if (!Rest.consume_front(Prefix) || Rest.consumeInteger(10, Index))
      continue;
    Registers Regs = Registers::whole(First + Index, Name.count(Prefix));
    Regs.Begin += Rest == "_HI16" ? 1 : 0;
    Regs.End -= Rest == "_LO16" ? 1 : 0;
    return Regs;
  }
  const auto Pair = StringSwitch<std::optional<Registers>>(Name)
                        .StartsWith("VCC", Vcc)
                        .StartsWith("EXEC", Exec)
                        .StartsWith("M0", M0)
                        .StartsWith("SRC_FLAT_SCRATCH_BASE", ScratchBase)
                        .Default(std::nullopt);
  if (Pair && (Name.ends_with("_LO") || Name.ends_with("_HI")))
    return Registers::whole(Pair->first() + (Name.ends_with("_HI") ? 1 : 0));
  return Pair;
}

BankField sourceField(unsigned Position) {
  return Position < 3 ? static_cast<BankField>(Position) : BankField::None;
}

/// How many sources the first half of the dual instruction \p Name lists.
unsigned sourcesOfFirstHalf(StringRef Name) {
  const bool NamesMask =
      Name.starts_with("V_DUAL_CNDMASK") && Name.contains("e96");
  if (Name.starts_with("V_DUAL_MOV_"))
    return 1;
  return NamesMask || Name.starts_with("V_DUAL_FMA_") ? 3 : 2;
}

/// \p Position counts constants too, but no source that is tied to a result.
void describeVectorSource(StringRef Name, const FinalInstruction &I,
                          unsigned Position, RegisterUse &Use) {
  StringRef Operation = Name;
  if (Name.starts_with("V_DUAL_")) {
    const auto [First, Second] = Name.split("_X_");
    const unsigned InFirst = sourcesOfFirstHalf(Name);
    Use.InSecondHalf = Position >= InFirst;
    Operation = Use.InSecondHalf ? Second : First;
    Position -= Use.InSecondHalf ? InFirst : 0;
  }
  if (!I.has(Dpp) &&
      (Name.starts_with("V_MOVRELD") || Name.starts_with("V_MOVRELSD"))) {
    // LLVM lists the base of the indexed result as the first source.
    Use.Field = Position == 0 ? BankField::Result : BankField::Source0;
    return;
  }
  // The constant of v_fmamk takes the place of the second source.
  Use.Field =
      sourceField(Position == 1 && Operation.contains("FMAMK") ? 2 : Position);
  const bool IsSparse =
      Name.starts_with("V_SMFMAC") || Name.starts_with("V_SWMMAC");
  if (Position == 2 && !IsSparse &&
      (I.Runs == Pipeline::Matrix || I.has(DotProduct)))
    Use.As = RegisterUse::Accumulator;
  else if (Position == 1 && I.has(ReadsLane | WritesLane))
    Use.As = RegisterUse::LaneSelect;
}

/// \p Position counts only VGPRs and AGPRs that are not tied to a result.
void describeAccessSource(StringRef Name, const FinalInstruction &I,
                          unsigned Position, RegisterUse &Use) {
  const bool IsBuffer = Name.contains("BUFFER_");
  const bool HasNoAddress = Name.contains("ADDTID");
  if (I.Runs == Pipeline::Lds) {
    Use.Field = sourceField(Position + (HasNoAddress ? 1 : 0));
    return;
  }
  if (Name.starts_with("IMAGE_"))
    return;
  if (I.has(FillsLds) && Name.contains("ASYNC")) {
    // The address in LDS is encoded where a result would be.
    Use.Field = Position == 0 ? BankField::Result : BankField::Source0;
    return;
  }
  const bool DataIsTied = IsBuffer && Name.contains("_RTN");
  const bool DataIsFirst =
      IsBuffer || HasNoAddress || Name.starts_with("SCRATCH_");
  const bool IsData =
      I.has(WritesMemory) && !DataIsTied && Position == (DataIsFirst ? 0 : 1);
  Use.As = IsData ? RegisterUse::StoreData : RegisterUse::Source;
  Use.Field = !IsData    ? BankField::Source0
              : IsBuffer ? BankField::Result
                         : BankField::Source1;
}

/// The result whose old value operand \p Index is, if any. LLVM's encoded
/// opcodes keep only one such tie, and the 16-bit flat loads keep none.
int findTiedResult(StringRef Name, const MCInstrDesc &Desc, unsigned Index) {
  if (const int Tied = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
      Tied >= 0)
    return Tied;
  const bool IsLastRegister =
      none_of(Desc.operands().drop_front(Index + 1),
              [](const MCOperandInfo &Info) { return Info.RegClass >= 0; });
  const bool IsWideDpp = Name.contains("_e64_dpp");
  const bool KeepsHalf = Name.contains("_LOAD_") && Name.contains("_D16") &&
                         Index + 1 == Desc.getNumOperands();
  const bool KeepsBytes =
      IsWideDpp && IsLastRegister &&
      (Name.contains("_SR_FP8_") || Name.contains("_SR_BF8_") ||
       Name.contains("_PK_FP8_F32") || Name.contains("_PK_BF8_F32"));
  const bool KeepsLanes = IsWideDpp && Name.contains("FMAC") && Index == 1;
  return KeepsHalf || KeepsBytes || KeepsLanes ? 0 : -1;
}

/// The half that the access \p Name uses. LLVM may have narrowed \p Regs
/// already.
Registers halfOf(StringRef Name, Registers Regs) {
  if (Regs.End - Regs.Begin != 2)
    return Regs;
  if (Name.contains("_D16_HI"))
    ++Regs.Begin;
  else
    --Regs.End;
  return Regs;
}

/// The part of \p Regs that a load fills, or that a wait must protect.
Registers filledPart(const Gpu &G, StringRef Name, Registers Regs) {
  if (!Name.contains("_D16"))
    return Regs;
  // Only since gfx12 does a load of one half leave the other alone.
  if (G.Isa < Family::Rdna4)
    return Registers::whole(Regs.first(), Regs.count());
  return Name.contains("FORMAT") ? Regs : halfOf(Name, Regs);
}

/// The half of its data that a store of 8 or 16 bits reads, or else all of the
/// source \p Use.
Registers storedPart(const Gpu &G, StringRef Name, const RegisterUse &Use) {
  const bool IsNarrow =
      any_of(ArrayRef<StringRef>{"_STORE_BYTE", "_STORE_SHORT", "DS_WRITE_B8",
                                 "DS_WRITE_B16"},
             [&](StringRef Part) { return Name.contains(Part); });
  const bool IsData = Name.starts_with("DS_")
                          ? Use.Field == BankField::Source1
                          : Use.As == RegisterUse::StoreData;
  return G.NamesRegisterHalves && IsNarrow && IsData ? halfOf(Name, Use.Regs)
                                                     : Use.Regs;
}

/// What an LDS access or an async copy adds to its address. Both end in the
/// offset and one more immediate.
std::optional<int32_t> offsetOf(const FinalInstruction &I, const MCInst &Inst) {
  const bool HasOne = I.Runs == Pipeline::Lds ? !I.Opcode.contains("READ2") &&
                                                    !I.Opcode.contains("WRITE2")
                                              : I.Opcode.contains("_ASYNC_");
  const auto Immediates =
      to_vector(make_filter_range(Inst, std::mem_fn(&MCOperand::isImm)));
  if (!HasOne || Immediates.size() != 2)
    return std::nullopt;
  return Immediates.front().getImm();
}

} // namespace

std::optional<Registers> Viewer::registersOf(MCRegister Register) {
  const auto [Entry, IsNew] = ByRegister.try_emplace(Register.id());
  std::optional<Registers> &Regs = Entry->second;
  if (IsNew && Register.isValid())
    Regs = parseRegister(RegisterNames.getName(Register));
  if (IsNew && Regs && !G.NamesRegisterHalves)
    Regs = Registers::whole(Regs->first(), Regs->count());
  return Regs;
}

void Viewer::addRegisters(const MCInst &Inst, FinalInstruction &I) {
  const MCInstrDesc &Desc = Opcodes.get(Inst.getOpcode());
  const StringRef Name = Opcodes.getName(Inst.getOpcode());
  const bool IsDenseMatrix =
      Name.starts_with("V_MFMA") || Name.starts_with("V_WMMA");
  unsigned Position = 0;
  for (const auto [Index, Info, Given] :
       zip(seq(Inst.size()), Desc.operands(), Inst)) {
    if (Info.RegClass < 0)
      continue;
    const std::optional<Registers> Regs =
        Given.isReg() ? registersOf(Given.getReg()) : std::nullopt;
    RegisterUse Use{Regs.value_or(Registers())};
    if (Index < Desc.getNumDefs()) {
      // A swap's second result is encoded as its source.
      const bool Swaps = Index == 1 && Name.contains("SWAP");
      Use = {filledPart(G, Name, Use.Regs), RegisterUse::Result,
             Swaps ? BankField::Source0 : BankField::Result};
    } else if (const int Tied = findTiedResult(Name, Desc, Index);
               Tied >= 0 && !IsDenseMatrix) {
      if (Name.contains("_D16"))
        continue; // The load keeps the other half without reading it.
      Use.Field = Tied == 1 && Name.contains("SWAP") ? BankField::Source0
                                                     : BankField::Result;
      if (I.Runs == Pipeline::Matrix || (I.has(DotProduct) && !I.has(Dpp)))
        Use.As = RegisterUse::Accumulator;
    } else if (I.isValu()) {
      describeVectorSource(Name, I, Position++, Use);
    } else if (Regs && Regs->isVector()) {
      describeAccessSource(Name, I, Position++, Use);
      Use.Regs = storedPart(G, Name, Use);
    }
    if (!Regs)
      continue;
    if (!Regs->isVgpr() || Name.contains("_LD_SCALE"))
      Use.Field = BankField::None;
    I.Operands.push_back(Use);
  }
  const auto AddImplicit = [&](MCPhysReg Register, RegisterUse::Role As) {
    if (StringRef(RegisterNames.getName(Register)) == "SCC")
      I.Features |= As == RegisterUse::Result ? WritesScc : ReadsScc;
    std::optional<Registers> Regs = registersOf(Register);
    if (!Regs)
      return;
    // A wave of 32 has only the low half of each mask, and may use vcc_hi.
    if (G.WaveSize == 32)
      Regs = Registers::whole(Regs->first());
    I.Operands.push_back({*Regs, As});
  };
  for (const MCPhysReg Register : Desc.implicit_uses())
    AddImplicit(Register, RegisterUse::ImplicitSource);
  for (const MCPhysReg Register : Desc.implicit_defs())
    AddImplicit(Register, RegisterUse::Result);
}

void Viewer::addImmediates(const MCInst &Inst, FinalInstruction &I) const {
  const MCInstrDesc &Desc = Opcodes.get(Inst.getOpcode());
  const StringRef Name = Opcodes.getName(Inst.getOpcode());
  if (I.Runs == Pipeline::Vector) {
    viewModifiers(G, Name, Desc, Inst, I);
  } else if (I.Runs == Pipeline::Matrix) {
    if (const std::optional<unsigned> A = findReuseOperand(G, Name, Desc)) {
      I.Features |= Inst.getOperand(*A).getImm() != 0 ? ReusesA : 0U;
      I.Features |= Inst.getOperand(*A + 1).getImm() != 0 ? ReusesB : 0U;
    }
  } else if (Inst.size() != 0 && std::prev(Inst.end())->isImm()) {
    I.Immediate = std::prev(Inst.end())->getImm();
    I.Offset = offsetOf(I, Inst);
    if (I.has(SetsHardwareRegister) && Inst.getOperand(0).isImm())
      I.Literal = Inst.getOperand(0).getImm();
  }
}

FinalInstruction Viewer::view(const MCInst &Inst) {
  const auto [Entry, IsNew] = ByOpcode.try_emplace(Inst.getOpcode());
  if (IsNew) {
    Entry->second = viewOpcode(G, Opcodes.getName(Inst.getOpcode()),
                               Opcodes.get(Inst.getOpcode()));
    assignStreams(G, Entry->second);
  }
  FinalInstruction I = Entry->second;
  addRegisters(Inst, I);
  addImmediates(Inst, I);
  if (I.Runs != Pipeline::Scalar)
    return I;
  assignWaits(G, I);
  const unsigned Results = Opcodes.get(Inst.getOpcode()).getNumDefs();
  for (const auto [Index, Constant] :
       zip(seq(Results, std::max(Results, Inst.getNumOperands())), I.Constants))
    if (Inst.getOperand(Index).isImm())
      Constant = Inst.getOperand(Index).getImm();
  return I;
}

} // namespace coexec::verify
