//===- Statement.cpp - What an inline assembly statement does -------------===//

#include "coexec/Assembly/Statement.h"
#include "coexec/Assembly/Expansion.h"
#include "coexec/Isa/InstructionSet.h"
#include "coexec/LlvmVersions.h"
#include "coexec/Model/OpcodeTable.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace coexec {
namespace {

class Collector final : public MCStreamer {
public:
  explicit Collector(MCContext &Context) : MCStreamer(Context) {}

  void emitInstruction(const MCInst &Inst, const MCSubtargetInfo &) override {
    // An expression would not outlive the parser.
    for (MCOperand &Field : Instructions.emplace_back(Inst)) {
      int64_t Value = 0;
      if (!Field.isExpr())
        continue;
      HasSymbols |= !Field.getExpr()->evaluateAsAbsolute(Value);
      Field = MCOperand::createImm(Value);
    }
  }
  bool emitSymbolAttribute(MCSymbol *, MCSymbolAttr) override { return true; }
  void emitCommonSymbol(MCSymbol *, uint64_t, Align) override {}

  std::vector<MCInst> Instructions;
  bool HasSymbols = false;
};

/// The error completes "it ...".
Expected<std::vector<MCInst>> parse(StringRef Text, const MachineFunction &MF) {
  const TargetMachine &TM = MF.getTarget();
  const TargetSubtargetInfo &STI = MF.getSubtarget();
  const MCAsmInfo &Syntax = compat::syntaxOf(MF.getContext());
  std::string Complaint = "this compiler has no assembler";
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBuffer(Text), {});
  const auto Keep = [](const SMDiagnostic &D, void *Into) {
    *static_cast<std::string *>(Into) = D.getMessage();
  };
  Sources.setDiagHandler(Keep, &Complaint);
  MCContext Context =
      compat::makeContext(Syntax, *STI.getRegisterInfo(), STI, &Sources);
  Context.setDiagnosticHandler(
      [&](const SMDiagnostic &D, auto &&...) { Keep(D, &Complaint); });
  const std::unique_ptr<MCObjectFileInfo> Sections(
      TM.getTarget().createMCObjectFileInfo(Context, /*PIC=*/true));
  Context.setObjectFileInfo(Sections.get());

  Collector Out(Context);
  TM.getTarget().createNullTargetStreamer(Out); // Out owns it.
  const std::unique_ptr<MCAsmParser> Parser(
      createMCAsmParser(Sources, Context, Out, Syntax));
  const std::unique_ptr<MCTargetAsmParser> TargetParser(
      compat::makeTargetParser(TM.getTarget(), STI, *Parser,
                               *STI.getInstrInfo(), TM.Options.MCOptions));
  if (TargetParser)
    Parser->setTargetParser(*TargetParser);
  if (!TargetParser ||
      Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true))
    return createStringError("does not parse: " + Complaint);
  if (Out.HasSymbols)
    return createStringError("names a symbol");
  return std::move(Out.Instructions);
}

/// Follows the registers through a statement's instructions.
class Reader {
public:
  Reader(const TargetSubtargetInfo &STI, ArrayRef<StandIn> StandIns)
      : STI(STI), TRI(*STI.getRegisterInfo()), StandIns(StandIns) {}

  Statement read(ArrayRef<MCInst> Code) {
    for (const MCInst &Inst : Code)
      add(Inst);
    // LLVM may put copies and spills between two statements.
    if (ExecWrites == 1 || (ExecWrites != 0 && !EndsWithExecWrite))
      refuse("leaves EXEC changed");
    if (Result.isOpaque())
      return {Result.WhyOpaque, {}, {}, {}};
    return std::move(Result);
  }

private:
  void refuse(const Twine &Why) {
    if (!Result.isOpaque())
      Result.WhyOpaque = Why.str();
  }

  void add(const MCInst &Inst) {
    const TargetInstrInfo &TII = *STI.getInstrInfo();
    ParsedInstruction &I = Result.Instructions.emplace_back();
    I.Inst = Inst;
    // The assembler has a register for each encoding, such as M0_gfxpre11.
    for (MCOperand &Field : I.Inst)
      if (Field.isReg() && Field.getReg())
        if (const StringRef Name = TRI.getName(Field.getReg());
            any_of(Name, isLower))
          if (const MCRegister Plain = findRegister(TRI, stemOf(Name)))
            Field.setReg(Plain);
    I.Desc = &TII.get(Inst.getOpcode());
    I.Opcode = OpcodeRef(Inst.getOpcode(), TII);
    if (I.Desc->isBranch() || I.Desc->isCall() || I.Desc->isReturn() ||
        I.Opcode.is(OpcodeTrait::ChangesControl))
      refuse("branches or changes a mode");
    if (I.Opcode.is(OpcodeTrait::DependsOnAllocation))
      refuse("depends on which registers it gets");

    EndsWithExecWrite = false;
    for (const bool Writes : {false, true}) {
      for (const auto &[Index, Field] : enumerate(Inst))
        if (Field.isReg() && Field.getReg() &&
            (Index < I.Desc->getNumDefs()) == Writes)
          noteField(I, Index, Writes);
      for (const MCPhysReg R :
           Writes ? I.Desc->implicit_defs() : I.Desc->implicit_uses())
        noteSpecial(inWave(R), Writes);
      // LLVM's tables leave these out for some encoded opcodes.
      if (!Writes && !I.Opcode.is(OpcodeTrait::Scalar))
        noteSpecial(inWave(findRegister(TRI, "EXEC")), Writes);
      if (!Writes && I.Opcode.is(OpcodeTrait::ReadsM0))
        noteSpecial(findRegister(TRI, "M0"), Writes);
    }
    ExecWrites += EndsWithExecWrite ? 1 : 0;
  }

  void noteField(ParsedInstruction &I, unsigned Index, bool Writes) {
    const MCRegister R = I.Inst.getOperand(Index).getReg();
    const std::string Spelling = spellGeneralRegister(TRI.getName(R));
    if (Spelling.empty()) {
      noteSpecial(R, Writes);
      return;
    }
    const StandIn *Own = find_if(
        StandIns, [&](const StandIn &S) { return S.Spelling == Spelling; });
    if (Own == StandIns.end()) {
      refuse("chooses registers itself");
      return;
    }
    I.Fields.emplace_back(Index, Own->Operand);
    const bool WasWritten = is_contained(Written, Own->Operand);
    if (Writes && !Own->IsOutput)
      refuse("writes an input operand");
    else if (!Writes && !Own->IsInput && !WasWritten)
      refuse("reads an output operand before it writes it");
    if (Writes && !WasWritten)
      Written.push_back(Own->Operand);
    if (!Writes && !Own->IsOutput)
      for (const unsigned Output : Written)
        Result.MustDiffer.emplace_back(Output, Own->Operand);
  }

  void noteSpecial(MCRegister R, bool Writes) {
    const StringRef Name = TRI.getName(R);
    const auto IsOneOf = [&](std::initializer_list<StringRef> Prefixes) {
      return any_of(Prefixes, [&](StringRef P) { return Name.starts_with(P); });
    };
    // These hold constants, or are LLVM's stand-ins for counters.
    if (IsOneOf({"SGPR_NULL", "ASYNCcnt", "TENSORcnt"}) ||
        (!Writes && IsOneOf({"FLAT_SCR", "SRC_SHARED", "SRC_PRIVATE", "TTMP"})))
      return;
    if (!IsOneOf({"EXEC", "VCC", "SCC", "M0", "MODE"}))
      refuse("uses the register " + Name.lower());
    EndsWithExecWrite |= Writes && Name.starts_with("EXEC");
    const bool IsOwnValue =
        !Writes && any_of(Result.Special, [&](const SpecialRegister &S) {
          return S.IsWritten && TRI.isSubRegisterEq(S.Register, R);
        });
    if (!IsOwnValue &&
        !is_contained(Result.Special, SpecialRegister{R, Writes}))
      Result.Special.push_back({R, Writes});
  }

  /// A wave of 32 has only the low half of each mask.
  MCRegister inWave(MCRegister R) const {
    return StringRef(TRI.getName(R)) == "VCC" &&
                   STI.checkFeatures("+wavefrontsize32")
               ? findRegister(TRI, "VCC_LO")
               : R;
  }

  const TargetSubtargetInfo &STI;
  const TargetRegisterInfo &TRI;
  ArrayRef<StandIn> StandIns;
  Statement Result;
  SmallVector<unsigned> Written; ///< Operands, so far.
  unsigned ExecWrites = 0;
  bool EndsWithExecWrite = false;
};

Statement opaque(Error Why) { return {toString(std::move(Why)), {}, {}, {}}; }

Statement interpret(const Expansion &Expanded, const MachineFunction &MF) {
  if (Expanded.Text.empty())
    return {};
  Expected<std::vector<MCInst>> Code = parse(Expanded.Text, MF);
  if (!Code)
    return opaque(Code.takeError());
  return Reader(MF.getSubtarget(), Expanded.StandIns).read(*Code);
}

/// All that interpret() depends on.
std::string keyOf(const Expansion &Expanded, const TargetSubtargetInfo &STI) {
  std::string Key;
  raw_string_ostream OS(Key);
  OS << STI.getCPU() << ' ' << hash_value(STI.getFeatureString());
  for (const StandIn &S : Expanded.StandIns)
    OS << ' ' << S.Operand << (S.IsInput ? "i" : "") << (S.IsOutput ? "o" : "");
  OS << '\n' << Expanded.Text;
  return Key;
}

} // namespace

MCInst ParsedInstruction::in(const MachineInstr &Asm) const {
  MCInst Real = Inst;
  for (const auto &[Field, Operand] : Fields)
    Real.getOperand(Field).setReg(Asm.getOperand(Operand).getReg());
  return Real;
}

SmallVector<SpecialRegister, 2>
Statement::undeclaredBy(const MachineInstr &Asm) const {
  const TargetRegisterInfo &TRI =
      *Asm.getMF()->getSubtarget().getRegisterInfo();
  return filter_to_vector<2>(Special, [&](const SpecialRegister &S) {
    return none_of(Asm.operands(), [&](const MachineOperand &MO) {
      return MO.isReg() && MO.getReg().isPhysical() &&
             MO.isDef() == S.IsWritten &&
             TRI.isSubRegisterEq(MO.getReg(), S.Register);
    });
  });
}

bool Statement::overwritesInputOf(const MachineInstr &Asm) const {
  const TargetRegisterInfo &TRI =
      *Asm.getMF()->getSubtarget().getRegisterInfo();
  return any_of(MustDiffer, [&](const auto &Pair) {
    const MachineOperand &Input = Asm.getOperand(Pair.second);
    return !Input.isUndef() &&
           TRI.regsOverlap(Asm.getOperand(Pair.first).getReg(), Input.getReg());
  });
}

std::shared_ptr<const Statement> readStatement(const MachineInstr &Asm) {
  Expected<Expansion> Expanded = expandStatement(Asm);
  if (!Expanded)
    return std::make_shared<Statement>(opaque(Expanded.takeError()));

  // Each trial compile meets the same statements many times, and starting a
  // parser costs far more than a lookup.
  constexpr unsigned MaxRemembered = 1 << 14;
  thread_local StringMap<std::shared_ptr<const Statement>> Remembered;
  if (Remembered.size() == MaxRemembered)
    Remembered.clear();
  const MachineFunction &MF = *Asm.getMF();
  auto &Known = Remembered[keyOf(*Expanded, MF.getSubtarget())];
  if (!Known)
    Known = std::make_shared<Statement>(interpret(*Expanded, MF));
  return Known;
}

std::string quoteStatement(const MachineInstr &Asm) {
  constexpr size_t Longest = 60;
  SmallVector<StringRef> Words;
  SplitString(Asm.getOperand(InlineAsm::MIOp_AsmString).getSymbolName(), Words);
  const std::string Text = join(Words, " ");
  return "'" + Text.substr(0, Longest) + (Text.size() > Longest ? "...'" : "'");
}

} // namespace coexec
