//===- Decoder.cpp - From bytes to the model's instructions ---------------===//

#include "coexec/Object/Decoder.h"
#include "coexec/Code/ScalarValues.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Object/Encodings.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCInst.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {
namespace {

/// Gives the VGPRs of \p I the banks that the verifier found for \p Final. Both
/// list their operands in LLVM's order.
void copyBanks(const verify::FinalInstruction &Final, Instruction &I) {
  auto Unclaimed = Final.Operands;
  for (Operand &O : I.Operands) {
    if (O.Registers.File != RegisterFile::Vgpr)
      continue;
    const auto IsEncodedAlike = [&](const verify::RegisterUse &Use) {
      return Use.Regs.isVgpr() &&
             Use.Regs.first() % EncodedFields::BankSize == O.Registers.First;
    };
    // The verifier leaves out the old result that a 16-bit load keeps half of.
    if (auto *Same = find_if(Unclaimed, IsEncodedAlike);
        Same != Unclaimed.end()) {
      O.Registers.First = Same->Regs.first();
      Unclaimed.erase(Same);
    } else if (I.Operands.front().writes()) {
      O.Registers = I.Operands.front().Registers;
    }
  }
}

/// Finds where the jumps go that LLVM makes of branches too far for 16 bits:
/// s_add_pc_i64, or s_getpc, an addition of a constant and s_setpc.
class LongBranches {
public:
  explicit LongBranches(const Gpu &G) : Values(G) {}

  /// Call for each instruction in turn. \p Next is the offset after it.
  std::optional<uint32_t> targetOf(const verify::FinalInstruction &I,
                                   uint64_t Next) {
    ScalarValue Target;
    if (I.InModel.is(OpcodeTrait::RelativeJump) && I.constantSource(0))
      Target = Next + *I.constantSource(0);
    else if (FollowsCounter && I.has(verify::JumpsToRegister) &&
             !I.Operands.empty())
      Target = Values.read(
          verify::Registers::whole(I.Operands.front().Regs.first()));
    if (I.InModel.is(OpcodeTrait::ReadsProgramCounter)) {
      Values.clear();
      Values.assume(I, {Next});
      FollowsCounter = true;
    } else {
      Values.execute(I);
      FollowsCounter &= I.Runs == verify::Pipeline::Scalar && !I.isBranch();
    }
    return Target;
  }

private:
  ScalarValues Values;
  bool FollowsCounter = false; ///< Only scalar work has come since s_getpc.
};

/// As a disassembler shows what it cannot decode.
std::string asData(ArrayRef<uint8_t> Bytes) {
  SmallVector<std::string, 3> Words;
  for (; Bytes.size() >= 4; Bytes = Bytes.drop_front(4))
    Words.push_back(formatv("{0:x8}", support::endian::read32le(Bytes.data())));
  return Words.empty() ? ".byte 0x" + toHex(Bytes)
                       : ".long " + join(Words, ", ");
}

/// LLVM decodes the accumulator of a pair's second half without its lowest bit,
/// which is not encoded. It gets the result right, and the two are tied.
void copyTiedRegisters(MCInst &Inst, const MCInstrDesc &Desc) {
  for (unsigned At = 0; At < Inst.getNumOperands(); ++At)
    if (const int Result = Desc.getOperandConstraint(At, MCOI::TIED_TO);
        Result >= 0 && Inst.getOperand(At).isReg())
      Inst.getOperand(At) = Inst.getOperand(Result);
}

void addUntimed(Kernel &K) {
  constexpr StringRef Opcode = "UNTIMED";
  K.Untimed.push_back(K.Code.size());
  K.Code.push_back({OpcodeRef(Opcode), simpleOperation(Kind::Scalar), {}, {}});
  K.Final.Instructions.emplace_back().Opcode = Opcode;
}

} // namespace

// The hardware reads a 16-bit operand as half a register, however the compiler
// spelt it. Without real-true16, LLVM would decode v1.h as v129.
Decoder::Decoder(const Gpu &G)
    : Mc(G.Name, G.NamesRegisterHalves ? "+real-true16" : ""),
      Context(compat::makeContext(*Mc.Syntax, *Mc.Registers, *Mc.Subtarget)),
      Isa(G, *Mc.Opcodes, *Mc.Registers), View(G, *Mc.Opcodes, *Mc.Registers),
      Disassembler(Mc.Target->createMCDisassembler(*Mc.Subtarget, Context)),
      Analysis(Mc.Target->createMCInstrAnalysis(Mc.Opcodes.get())),
      Printer(Mc.Target->createMCInstPrinter(Mc.Triple, 0, *Mc.Syntax,
                                             *Mc.Opcodes, *Mc.Registers)) {
  Printer->setMCInstrAnalysis(Analysis.get());
}

std::optional<Instruction> Decoder::translate(const MCInst &Inst,
                                              StringRef Text) {
  std::optional<Instruction> I = Isa.translate(Inst);
  // The encoding of these differs from a plain load's by one bit.
  if (I && I->Op.Is == Kind::Memory && Text.ends_with(" lds"))
    I->Op.Traits |= WritesLds;
  return I;
}

Error Decoder::decode(ArrayRef<uint8_t> Bytes, Locator Locate, Kernel &K) {
  std::vector<std::pair<size_t, uint64_t>> Branches;
  LongBranches Far(Isa.gpu());
  Analysis->resetState();
  K.Final.Target = findGpu(Isa.gpu().Name);
  for (uint64_t Offset = 0, Size = 0; Offset < Bytes.size(); Offset += Size) {
    Listing &Line = K.Lines.emplace_back();
    Line.Offset = Offset;
    Locate(Line);
    if (K.Code.size() == MaxKernelInstructions)
      return createStringError(K.Name +
                               ": it has more instructions than the limit of " +
                               Twine(MaxKernelInstructions));
    const ArrayRef<uint8_t> Rest = Bytes.drop_front(Offset);
    MCInst Inst;
    if (Disassembler->getInstruction(Inst, Size,
                                     withUsualFiller(Isa.gpu(), Rest), Offset,
                                     nulls()) != MCDisassembler::Success) {
      Size = sizeByFormat(Isa.gpu(), Rest);
      Line.Text = asData(Rest.take_front(Size));
      addUntimed(K);
      continue;
    }
    copyTiedRegisters(Inst, Mc.Opcodes->get(Inst.getOpcode()));
    std::string Text;
    raw_string_ostream OS(Text);
    Printer->printInst(&Inst, Offset, "", *Mc.Subtarget, OS);
    compat::updateState(*Analysis, Inst, *Mc.Subtarget, Offset);
    Line.Text = StringRef(Text).trim();
    std::optional<Instruction> I = translate(Inst, Line.Text);
    if (!I) {
      addUntimed(K);
      continue;
    }
    const verify::FinalInstruction &Final =
        K.Final.Instructions.emplace_back(View.view(Inst));
    if (const auto Target = Far.targetOf(Final, Offset + Size))
      Branches.emplace_back(K.Code.size(), *Target);
    if (uint64_t Target = 0;
        Analysis->isBranch(Inst) &&
        Analysis->evaluateBranch(Inst, Offset, Size, Target))
      Branches.emplace_back(K.Code.size(), Target);
    K.Code.push_back(std::move(*I));
  }
  for (const auto &[From, Offset] : Branches) {
    const auto Found = partition_point(
        K.Lines, [&](const Listing &L) { return L.Offset < Offset; });
    if (Found == K.Lines.end() || Found->Offset != Offset)
      continue;
    K.Final.addBranch(From, Found - K.Lines.begin());
  }
  verify::applyBanks(K.Final);
  if (Isa.gpu().HasRegisterBanks)
    for (const auto &[Final, I] : zip_equal(K.Final.Instructions, K.Code))
      copyBanks(Final, I);
  K.VectorRegisters = RegisterCounts(K.Code).vector();
  return Error::success();
}

} // namespace coexec
