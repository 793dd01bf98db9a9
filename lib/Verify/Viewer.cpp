//===- Viewer.cpp - From an MCInst to the verifier's view -----------------===//

#include "coexec/Verify/Viewer.h"
#include "coexec/Isa/InstructionSet.h"
#include "coexec/Model/Classifier.h"
#include "coexec/Model/OpcodeTable.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/MC/MCExpr.h"

using namespace llvm;

namespace coexec::verify {
namespace {

std::optional<Registers> parseRegister(StringRef Name) {
  constexpr std::pair<StringRef, unsigned> Files[] = {
      {"VGPR", Registers::FirstVgpr},
      {"AGPR", Registers::FirstAgpr},
      {"SGPR", Registers::FirstSgpr},
      {"TTMP", TrapTemporaries.first()}};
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

/// \p Position counts constants too, but no source that is tied to a result.
void describeVectorSource(const FinalInstruction &I, unsigned Position,
                          RegisterUse &Use) {
  Use.InSecondHalf = I.has(Dual) && Position >= I.SourcesOfFirstHalf;
  Position -= Use.InSecondHalf ? I.SourcesOfFirstHalf : 0;
  if (I.has(IndexesResult)) {
    // LLVM lists the base of the indexed result as the first source.
    Use.Field = Position == 0 ? BankField::Result : BankField::Source0;
    return;
  }
  const bool SkipsField =
      Position == 1 &&
      I.has(Use.InSecondHalf ? SecondHasMiddleConstant : HasMiddleConstant);
  Use.Field = sourceField(SkipsField ? 2 : Position);
  if (Position == 2 && !I.has(Sparse) &&
      (I.Runs == Pipeline::Matrix || I.has(DotProduct)))
    Use.As = RegisterUse::Accumulator;
  else if (Position == 1 && I.has(ReadsLane, WritesLane))
    Use.As = RegisterUse::LaneSelect;
}

/// \p Position counts only VGPRs and AGPRs that are not tied to a result.
void describeAccessSource(const FinalInstruction &I, unsigned Position,
                          RegisterUse &Use) {
  if (I.Runs == Pipeline::Lds) {
    Use.Field = sourceField(Position + (I.has(HasNoAddress) ? 1 : 0));
    return;
  }
  if (I.has(Image))
    return;
  if (I.has(FillsLds) && I.has(Async)) {
    // The address in LDS is encoded where a result would be.
    Use.Field = Position == 0 ? BankField::Result : BankField::Source0;
    return;
  }
  const bool DataIsTied = I.has(Buffer) && I.has(ReturnsData);
  const bool IsData = I.has(WritesMemory) && !DataIsTied &&
                      Position == (I.has(DataIsFirst) ? 0 : 1);
  Use.As = IsData ? RegisterUse::StoreData : RegisterUse::Source;
  Use.Field = !IsData         ? BankField::Source0
              : I.has(Buffer) ? BankField::Result
                              : BankField::Source1;
}

/// The result whose old value operand \p Index is, if any. LLVM's encoded
/// opcodes keep only one such tie, and the 16-bit flat loads keep none.
int findTiedResult(const FinalInstruction &I, unsigned Index) {
  const MCInstrDesc &Desc = *I.Desc;
  if (const int Tied = Desc.getOperandConstraint(Index, MCOI::TIED_TO);
      Tied >= 0)
    return Tied;
  const bool IsLastRegister =
      none_of(Desc.operands().drop_front(Index + 1),
              [](const MCOperandInfo &Info) { return Info.RegClass >= 0; });
  return (I.has(HalfLoad) && Index + 1 == Desc.getNumOperands()) ||
                 (I.has(KeepsBytes) && IsLastRegister) ||
                 (I.has(KeepsLanes) && Index == 1)
             ? 0
             : -1;
}

/// The half that the access \p I uses. LLVM may have narrowed \p Regs already.
Registers halfOf(const FinalInstruction &I, Registers Regs) {
  if (Regs.End - Regs.Begin != 2)
    return Regs;
  if (I.has(HighHalfAccess))
    ++Regs.Begin;
  else
    --Regs.End;
  return Regs;
}

/// The part of \p Regs that a load fills, or that a wait must protect.
Registers filledPart(const Gpu &G, const FinalInstruction &I, Registers Regs) {
  if (!I.has(HalfAccess))
    return Regs;
  // Only since gfx12 does a load of one half leave the other alone.
  if (G.Isa < Family::Rdna4)
    return Registers::whole(Regs.first(), Regs.count());
  return I.has(Formatted) ? Regs : halfOf(I, Regs);
}

/// The half of its data that a store of 8 or 16 bits reads, or else all of the
/// source \p Use.
Registers storedPart(const Gpu &G, const FinalInstruction &I,
                     const RegisterUse &Use) {
  const bool IsData = I.Runs == Pipeline::Lds
                          ? Use.Field == BankField::Source1
                          : Use.As == RegisterUse::StoreData;
  return G.NamesRegisterHalves && I.has(NarrowStore) && IsData
             ? halfOf(I, Use.Regs)
             : Use.Regs;
}

/// The disassembler gives an expression for a literal that could have been an
/// inline constant. If that is 0, a relocation has yet to fill it in.
MCOperand withoutExpression(const MCOperand &Operand) {
  if (!Operand.isExpr())
    return Operand;
  int64_t Value = 0;
  return Operand.getExpr()->evaluateAsAbsolute(Value) && Value != 0
             ? MCOperand::createImm(Value)
             : MCOperand();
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

void Viewer::addRegisters(FinalInstruction &I) {
  const MCInstrDesc &Desc = *I.Desc;
  const bool IsDenseMatrix = I.has(MatrixWork) && !I.has(Sparse);
  unsigned Position = 0;
  for (const auto [Index, Info, Given] :
       zip(seq(I.Inst.size()), Desc.operands(), I.Inst)) {
    if (Info.RegClass < 0)
      continue;
    const std::optional<Registers> Regs =
        Given.isReg() ? registersOf(Given.getReg()) : std::nullopt;
    RegisterUse Use{Regs.value_or(Registers())};
    if (Index < Desc.getNumDefs()) {
      // A swap's second result is encoded as its source.
      Use = {filledPart(G, I, Use.Regs), RegisterUse::Result,
             Index == 1 && I.has(Swaps) ? BankField::Source0
                                        : BankField::Result};
    } else if (const int Tied = findTiedResult(I, Index);
               Tied >= 0 && !IsDenseMatrix) {
      if (I.has(HalfAccess))
        continue; // The load keeps the other half without reading it.
      Use.Field =
          Tied == 1 && I.has(Swaps) ? BankField::Source0 : BankField::Result;
      if (I.Runs == Pipeline::Matrix || (I.has(DotProduct) && !I.has(Dpp)))
        Use.As = RegisterUse::Accumulator;
    } else if (I.isValu()) {
      describeVectorSource(I, Position++, Use);
    } else if (Regs && Regs->isVector()) {
      describeAccessSource(I, Position++, Use);
      Use.Regs = storedPart(G, I, Use);
    }
    if (!Regs)
      continue;
    if (!Regs->isVgpr() || I.has(LoadsScales))
      Use.Field = BankField::None;
    Use.Index = Index;
    I.Operands.push_back(Use);
  }
  const auto AddImplicit = [&](MCPhysReg Register, RegisterUse::Role As) {
    if (StringRef(RegisterNames.getName(Register)) == "SCC")
      I.add(As == RegisterUse::Result ? WritesScc : ReadsScc);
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

FinalInstruction Viewer::viewOpcode(unsigned Opcode) const {
  FinalInstruction I;
  static_cast<Meaning &>(I) = meaningOf(Opcode, Opcodes);
  I.Opcode = stemOf(Opcodes.getName(Opcode));
  I.Inst.setOpcode(Opcode);
  I.Desc = &Opcodes.get(Opcode);
  I.InModel = OpcodeRef(Opcode, Opcodes);
  I.FallsThrough = !I.has(EndsFlow);
  if (I.isVectorAccess() || I.Runs == Pipeline::ScalarMemory)
    I.add(WritesMemory,
          I.Desc->mayStore() && !I.has(FillsLds, CacheControl, Prefetch));
  if (I.Runs == Pipeline::Matrix)
    if (const std::optional<Operation> Op = classify(G, I.InModel))
      I.Shape = &G.Matrix[Op->Detail];
  assignStreams(G, I);
  return I;
}

FinalInstruction Viewer::view(const MCInst &Inst) {
  const auto [Entry, IsNew] = ByOpcode.try_emplace(Inst.getOpcode());
  if (IsNew)
    Entry->second = viewOpcode(Inst.getOpcode());
  FinalInstruction I = Entry->second;
  for (const MCOperand &Operand : Inst)
    I.Inst.addOperand(withoutExpression(Operand));
  addRegisters(I);
  if (I.Runs == Pipeline::Vector) {
    viewModifiers(G, Inst, I);
  } else if (I.Runs == Pipeline::Scalar) {
    assignWaits(G, meaningOf(Inst.getOpcode(), Opcodes).CountFields, I);
  } else if (const auto A = findReuseOperand(G, I.InModel, *I.Desc)) {
    I.add(ReusesA, Inst.getOperand(*A).getImm() != 0);
    I.add(ReusesB, Inst.getOperand(*A + 1).getImm() != 0);
  }
  return I;
}

} // namespace coexec::verify
