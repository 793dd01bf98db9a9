//===- InstructionSet.cpp - LLVM's opcodes and registers in the model -----===//

#include "coexec/Isa/InstructionSet.h"
#include "coexec/Model/Classifier.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace coexec {

MCRegister findRegister(const MCRegisterInfo &Registers, StringRef Name) {
  for (unsigned Register = 1; Register < Registers.getNumRegs(); ++Register)
    if (Registers.getName(Register) == Name)
      return Register;
  return {};
}

std::optional<unsigned> findReuseOperand(const Gpu &G, OpcodeRef Opcode,
                                         const MCInstrDesc &Desc) {
  const std::optional<uint8_t> Modifiers = Opcode->ModifiersBeforeReuse;
  if (!G.HasOperandReuse || !Modifiers)
    return std::nullopt;
  unsigned Index = Desc.getNumOperands();
  while (Desc.operands()[Index - 1].RegClass < 0)
    --Index;
  return Index + *Modifiers;
}

std::optional<Instruction> InstructionSet::describe(unsigned Opcode) {
  const OpcodeRef Named(Opcode, Opcodes);
  const auto [Entry, IsNew] = Operations.try_emplace(Opcode);
  std::optional<Operation> &Op = Entry->second;
  if (IsNew)
    Op = classify(G, Named);
  if (!Op)
    return std::nullopt;
  return Instruction{Named, *Op, {}, {}};
}

std::optional<Instruction> InstructionSet::translate(const MCInst &Inst) {
  std::optional<Instruction> I = describe(Inst.getOpcode());
  if (!I)
    return std::nullopt;
  const MCInstrDesc &Desc = Opcodes.get(Inst.getOpcode());
  SmallVector<std::optional<unsigned>, 4> Sources;
  std::optional<unsigned> Immediate;
  for (const auto &[Index, Field] : enumerate(Inst)) {
    const size_t Before = I->Operands.size();
    if (Field.isImm())
      Immediate = Field.getImm();
    else if (Field.isReg() && Field.getReg())
      addOperand(*I, Field.getReg(),
                 Index < Desc.getNumDefs() ? Role::Write : Role::Read);
    const bool Added = I->Operands.size() > Before;
    if (isSourceField(Inst.getOpcode(), Index))
      Sources.push_back(Added ? std::optional<unsigned>(Before) : std::nullopt);
  }
  for (const MCPhysReg Implicit : Desc.implicit_uses())
    addOperand(*I, Implicit, Role::Read);
  for (const MCPhysReg Implicit : Desc.implicit_defs())
    addOperand(*I, Implicit, Role::Write);
  assignFields(*I, Sources);
  if (Immediate)
    applyImmediate(G, I->Opcode, *Immediate, I->Op);
  return I;
}

SmallVector<RegisterRange, 1>
InstructionSet::rangesOf(MCRegister Register) const {
  const StringRef Name = Registers.getName(Register);
  if (isControl(Register) || Name.starts_with("SGPR_NULL"))
    return {};
  constexpr std::tuple<StringRef, uint32_t, RegisterFile> Files[] = {
      {"VGPR", RegisterRange::FirstVgpr, RegisterFile::Vgpr},
      {"AGPR", RegisterRange::FirstAgpr, RegisterFile::Agpr},
      {"SGPR", RegisterRange::FirstSgpr, RegisterFile::Sgpr}};
  for (const auto &[Prefix, First, File] : Files) {
    // A tuple's name lists its members, as in VGPR4_VGPR5.
    StringRef Rest = Name;
    unsigned Index = 0;
    if (Rest.consume_front(Prefix) && !Rest.consumeInteger(10, Index))
      return {{First + Index, static_cast<uint16_t>(Name.count(Prefix)), File}};
  }
  // Sharing a number could only add dependences, never lose one.
  constexpr unsigned Numbers =
      RegisterRange::FirstVirtual - RegisterRange::FirstSpecial;
  SmallVector<RegisterRange, 1> Parts;
  for (const MCRegUnit Part : Registers.regunits(Register))
    Parts.push_back(
        {RegisterRange::FirstSpecial + static_cast<unsigned>(Part) % Numbers, 1,
         RegisterFile::Special});
  return Parts;
}

void InstructionSet::addOperand(Instruction &I, MCRegister Register, Role Use) {
  const auto [Entry, IsNew] = Ranges.try_emplace(Register.id());
  if (IsNew)
    Entry->second = rangesOf(Register);
  for (const RegisterRange &Range : Entry->second)
    I.Operands.push_back({Range, Use});
}

bool InstructionSet::isControl(MCRegister Register) const {
  const StringRef Name = Registers.getName(Register);
  return Name.starts_with("EXEC") || Name == "MODE";
}

const MCInstrDesc &InstructionSet::opcodeNamed(StringRef Name) {
  const auto [Entry, IsNew] = OpcodesByName.try_emplace(Name, 0);
  if (!IsNew)
    return Opcodes.get(Entry->second);
  for (unsigned Opcode = 0; Opcode < Opcodes.getNumOpcodes(); ++Opcode)
    if (Opcodes.getName(Opcode) == Name)
      return Opcodes.get(Entry->second = Opcode);
  reportFatalInternalError("coexec: this LLVM has no opcode " + Name);
}

MCRegister InstructionSet::registerNamed(StringRef Name) const {
  if (const MCRegister Found = findRegister(Registers, Name))
    return Found;
  reportFatalInternalError("coexec: this LLVM has no register " + Name);
}

bool InstructionSet::isSourceField(unsigned Opcode, unsigned Index) const {
  const MCInstrDesc &Desc = Opcodes.get(Opcode);
  return Index >= Desc.getNumDefs() && Index < Desc.getNumOperands() &&
         Desc.operands()[Index].RegClass >= 0;
}

void InstructionSet::assignFields(Instruction &I,
                                  ArrayRef<std::optional<unsigned>> Sources) {
  const auto Place = [&](unsigned Field, const Operand &O) {
    if (O.Registers.First < RegisterRange::FirstAgpr)
      I.Fields.Vgprs[Field] = static_cast<int16_t>(O.Registers.First);
  };
  for (const auto [Field, Source] :
       enumerate(Sources.take_front(EncodedFields::Destination)))
    if (Source)
      Place(Field, I.Operands[*Source]);
  const Operand *Result = find_if(I.Operands, std::mem_fn(&Operand::writes));
  if (Result != I.Operands.end())
    Place(EncodedFields::Destination, *Result);
  if (I.Op.Is != Kind::Matrix)
    return;

  // C is the third source, or the fourth where that is a sparsity index.
  const size_t C = I.is(OpcodeTrait::IndexPrecedesAccumulator) ? 3 : 2;
  if (C < Sources.size())
    if (const std::optional<unsigned> Index = Sources[C])
      I.Operands[*Index].Use = Role::Accumulate;
}

} // namespace coexec
