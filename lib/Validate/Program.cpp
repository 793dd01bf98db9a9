//===- Program.cpp - A function, as the proof reads it --------------------===//

#include "coexec/Validate/Program.h"
#include "coexec/Check/Reordering.h"
#include "coexec/Validate/Cells.h"
#include "coexec/Validate/Terms.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachinePostDominators.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"

using namespace llvm;

namespace coexec::validate {
namespace {

using verify::Function;

MCRegister registerNamed(StringRef Name, const TargetRegisterInfo &TRI) {
  return *find_if(seq(1U, TRI.getNumRegs()),
                  [&](unsigned R) { return TRI.getName(R) == Name; });
}

void appendBytes(std::string &To, auto... Parts) {
  (To.append(reinterpret_cast<const char *>(&Parts), sizeof Parts), ...);
}

/// For an operand that is not a register.
void appendOperand(std::string &To, const MachineOperand &MO) {
  To += static_cast<char>(MO.getType());
  if (MO.isImm())
    return appendBytes(To, MO.getImm());
  if (MO.isRegMask() || MO.isMetadata())
    return;
  raw_string_ostream OS(To);
  if (MO.isGlobal())
    appendBytes(To, reinterpret_cast<uintptr_t>(MO.getGlobal()), MO.getOffset(),
                MO.getTargetFlags());
  else if (MO.isFI())
    appendBytes(To, MO.getIndex());
  else
    OS << MO << '\0';
}

/// The constraints of a statement, which the allocator and we may tighten.
bool isAssemblyFlag(const MachineOperand &MO) {
  const MachineInstr &MI = *MO.getParent();
  return MI.isInlineAsm() && MI.findInlineAsmFlagIdx(MO.getOperandNo()) ==
                                 static_cast<int>(MO.getOperandNo());
}

class Recorder {
public:
  Recorder(const MachineFunction &MF, Program &Into)
      : MF(MF), TII(*MF.getSubtarget().getInstrInfo()),
        TRI(*MF.getSubtarget().getRegisterInfo()), Into(Into), Cells(MF, Into) {
  }

  void run() {
    const bool IsWave32 = MF.getSubtarget().checkFeatures("+wavefrontsize32");
    Into.Exec =
        Cells.ofPhysical(registerNamed(IsWave32 ? "EXEC_LO" : "EXEC", TRI));
    Scc = Cells.ofPhysical(registerNamed("SCC", TRI));
    Into.CountsAccesses = findCountedQueues(MF).any();
    Into.Entry = MF.front().getNumber();
    Into.Blocks.resize(MF.getNumBlockIDs());
    // The analysis changes nothing, but does not take a constant function.
    const MachinePostDominatorTree Joins(const_cast<MachineFunction &>(MF));
    unsigned Rank = 0;
    for (const MachineBasicBlock *MBB : ReversePostOrderTraversal(&MF)) {
      Block &B = Into.Blocks[MBB->getNumber()];
      B.Rank = Rank++;
      B.Origin = MBB->getBasicBlock();
      if (const MachineBasicBlock *Join =
              Joins.getNode(MBB)->getIDom()->getBlock())
        B.PostDominator = Join->getNumber();
      recordBlock(*MBB, B);
      B.LocalCells = Cells.startBlock();
    }
  }

private:
  void recordBlock(const MachineBasicBlock &MBB, Block &B) {
    const MachineBasicBlock *Fallthrough = MBB.getNextNode();
    unsigned Otherwise = Fallthrough && MBB.isSuccessor(Fallthrough)
                             ? Fallthrough->getNumber()
                             : NoBlock;
    std::optional<unsigned> TakenSide;
    bool HasBranched = false;
    B.Code.reserve(MBB.size());
    for (const MachineInstr &MI : MBB.instrs()) {
      const verify::Meaning &Opcode = meaningOf(MI);
      if (MI.isDebugInstr() || MI.isBundle() || MI.isPosition() ||
          MI.isKill() ||
          Opcode.has(verify::Hint, verify::SetsPriority, verify::Nop))
        continue;
      if (Opcode.has(verify::Jumps)) {
        Otherwise = MI.getOperand(0).getMBB()->getNumber();
        break;
      }
      if (HasBranched ||
          (MI.isBranch(MachineInstr::IgnoreBundle) &&
           !Opcode.has(verify::JumpsIfZero, verify::JumpsUnlessZero))) {
        Into.Unreadable = ("bb." + Twine(MBB.getNumber()) +
                           " ends in a way that we do not know")
                              .str();
      } else if (MI.isBranch(MachineInstr::IgnoreBundle)) {
        HasBranched = true;
        TakenSide = Opcode.has(verify::JumpsIfZero) ? 1 : 0;
        B.Next[*TakenSide] = MI.getOperand(0).getMBB()->getNumber();
        B.Condition = narrowed(Cells.of(MI.getOperand(1)));
        // LLVM knows that inactive lanes keep their values only by this edge,
        // so it has to stay while its passes still delete copies.
        if (!Into.How.IsLowered && Opcode.has(verify::JumpsWithoutLanes))
          B.Code.push_back(
              {.Signature = "skip",
               .Name = TII.getName(MI.getOpcode()),
               .Inputs = {B.Condition},
               .Does = std::make_unique<Effect>(Effect{.IsWait = true})});
      } else {
        recordInstruction(MI, B.Code);
      }
    }
    B.Next[TakenSide ? 1 - *TakenSide : 0] = Otherwise;
    // Where a trap halts the wave, it spins. Every loop needs a decision.
    if (!TakenSide && Otherwise == static_cast<unsigned>(MBB.getNumber())) {
      B.Condition = Cells.ofConstant(-1, 1);
      B.Next[1] = Otherwise;
    }
    if (TakenSide && Otherwise == NoBlock)
      Into.Unreadable =
          ("bb." + Twine(MBB.getNumber()) + " leads nowhere").str();
  }

  /// LLVM may name all of VCC or EXEC where a wave has 32 lanes.
  Operand narrowed(Operand Mask) const {
    Mask.Size = std::min(Mask.Size, Into.Exec.Size);
    return Mask;
  }

  Operand input(const MachineOperand &MO, unsigned Dwords = 1) {
    return MO.isReg() ? Cells.of(MO) : Cells.ofConstant(MO.getImm(), Dwords);
  }

  /// The first part of an expanded copy or reload claims to write all the rest.
  bool definesWholeTuple(const MachineOperand &MO) const {
    const MachineInstr &MI = *MO.getParent();
    return MO.isDef() && any_of(MI.defs(), [&](const MachineOperand &Part) {
             return Part.isReg() &&
                    TRI.isSubRegister(MO.getReg(), Part.getReg());
           });
  }

  /// Before lowering, the allocator adds operands that only track liveness.
  bool isReal(const MachineOperand &MO) const {
    const MachineInstr &MI = *MO.getParent();
    if (MI.isInlineAsm() && MO.isImplicit())
      return MO.isDef() && MI.findInlineAsmFlagIdx(MO.getOperandNo()) >= 0;
    if (!MO.isImplicit() || (Into.How.IsLowered && !definesWholeTuple(MO)) ||
        MI.isCall(MachineInstr::IgnoreBundle) ||
        MI.isReturn(MachineInstr::IgnoreBundle))
      return true;
    if (MO.isTied() || meaningOf(MI).has(verify::IndexesRegisters))
      return true;
    // A virtual register is not the allocator's, so it may mean something.
    if (MO.getReg().isVirtual())
      Into.Unreadable =
          (TII.getName(MI.getOpcode()) + " has an operand that we do not know")
              .str();
    const MCInstrDesc &Desc = MI.getDesc();
    return MO.getReg().isPhysical() &&
           any_of(MO.isDef() ? Desc.implicit_defs() : Desc.implicit_uses(),
                  [&](MCPhysReg Listed) {
                    return TRI.regsOverlap(Listed, MO.getReg());
                  });
  }

  bool recordCopy(const MachineInstr &MI, Instruction &I) {
    const MachineOperand &From = MI.getOperand(1);
    const Operand To = Cells.of(MI.getOperand(0));
    if (!From.isReg() && !From.isImm())
      return false;
    const Operand Source = input(From, divideCeil(Cells.bitsOf(To), 32));
    const bool IsHalved = To.Is == Operand::Vector &&
                          Source.Is != Operand::Vector &&
                          To.Size == 2 * Source.Size && Into.How.SplitsVgprs;
    const bool Fits =
        Source.Is == Operand::Undefined ||
        (Source.Is == To.Is || !Into.How.SplitsVgprs || To.Is == Operand::Scalar
             ? Source.Size == To.Size
             : IsHalved);
    if (!Fits || (To.Is != Operand::Vector && Source.Is == Operand::Vector))
      return false;
    I.Inputs = {Source.Is == Operand::Undefined ? Operand{Source.Is, To.Size}
                                                : Source};
    I.Results = {To};
    I.ObeysExec = To.Is == Operand::Vector;
    return true;
  }

  bool recordMaskLogic(const MachineInstr &MI, Instruction &I) {
    const Operand Result = Cells.of(MI.getOperand(0));
    if (Result.Size != Into.Exec.Size)
      return false;
    const Operand First = input(MI.getOperand(1), Result.Size);
    if (MI.getNumExplicitOperands() == 2) {
      I.Inputs = {First, Into.Exec};
      I.Results = {Into.Exec, Scc, Result};
    } else {
      I.Inputs = {First, input(MI.getOperand(2), Result.Size)};
      I.Results = {Result, Scc};
    }
    return true;
  }

  bool recordSpill(const MachineInstr &MI, Instruction &I) {
    const MachineOperand &Slot = MI.getOperand(1);
    if (!Slot.isFI() ||
        !MF.getFrameInfo().isSpillSlotObjectIndex(Slot.getIndex()))
      return false;
    const Operand Data = Cells.of(MI.getOperand(0));
    const MachineOperand &Last = MI.getOperand(MI.getNumExplicitOperands() - 1);
    const Operand Kept =
        Cells.ofSlot(Slot.getIndex(), Last.isImm() ? Last.getImm() : 0,
                     Cells.ofPhysical(MI.getOperand(0).getReg()));
    const bool Reloads = MI.getOperand(0).isDef();
    I.Inputs = {Reloads ? Kept : Data};
    I.Results = {Reloads ? Data : Kept};
    I.Computes = Function::Copy;
    I.ObeysExec = Kept.Is == Operand::Vector;
    return true;
  }

  /// A scalar load of a word is the same event as a vector load of it, with the
  /// same base and offsets.
  bool recordLoad(const MachineInstr &MI, Instruction &I) {
    const unsigned Operands = MI.getNumExplicitOperands();
    I.Computes = Function::Other;
    I.IsScalarised = isUniform(MI);
    I.Signature = "dword";
    for (const unsigned N : {Operands - 2, Operands - 1})
      appendOperand(I.Signature, MI.getOperand(N));
    I.Inputs = {input(MI.getOperand(1)), MI.getOperand(2).isReg()
                                             ? input(MI.getOperand(2))
                                             : Cells.ofConstant(0, 1)};
    I.Results = {Cells.of(MI.getOperand(0))};
    I.ObeysExec = true;
    I.Does = std::make_unique<Effect>(
        effectOf(MI).value_or(Effect{.IsOpaque = true}));
    return true;
  }

  /// Returns false if \p MI has a form that makes it an operation like any
  /// other.
  bool recordKnown(const MachineInstr &MI, Instruction &I) {
    const auto At = [&](unsigned N) -> const MachineOperand & {
      return MI.getOperand(N);
    };
    const auto Has = [&](unsigned N, int64_t Value) {
      return At(N).isImm() && At(N).getImm() == Value;
    };
    const auto Take = [&](ArrayRef<unsigned> Positions, unsigned Dwords = 1) {
      for (const unsigned N : Positions)
        I.Inputs.push_back(input(At(N), Dwords));
      I.Results = {Cells.of(At(0))};
      return true;
    };
    const auto TakeImmediate = [&](unsigned N, unsigned Bits) {
      I.Immediate = At(N).isImm() ? At(N).getImm() : -1;
      return isUIntN(Bits, I.Immediate);
    };
    if (I.Computes == Function::Spill)
      return recordSpill(MI, I);
    if (!all_of(MI.explicit_operands(), [](const MachineOperand &MO) {
          return MO.isReg() || MO.isImm();
        }))
      return false;
    switch (I.Computes) {
    case Function::Copy:
      return recordCopy(MI, I);
    case Function::Undefine:
      I.ObeysExec = true;
      return Take({});
    case Function::And:
    case Function::Or:
    case Function::Xor:
    case Function::AndNot:
    case Function::OrNot:
      return recordMaskLogic(MI, I);
    case Function::Add: // Unless it clamps.
      return (MI.getNumExplicitOperands() == 3 || Has(3, 0)) && Take({1, 2});
    case Function::Shift:
      return TakeImmediate(1, 5) && Take({2});
    case Function::ShiftThenAdd:
      return TakeImmediate(2, 5) && Take({1, 3});
    case Function::AddThenShift:
      return TakeImmediate(3, 5) && Take({1, 2});
    case Function::SpillToLane:
    case Function::ReloadFromLane:
      return TakeImmediate(2, 6) && Take({1});
    case Function::ReadFirstLane:
      I.Computes = Function::Copy;
      return isUniform(MI) && Take({1});
    case Function::LoadDword:
      return recordLoad(MI, I);
    case Function::LoadInvariant:
      if (isUniform(MI))
        return recordLoad(MI, I);
      I.Signature = "invariant";
      if (!MI.hasOneMemOperand() || !MI.memoperands().front()->isInvariant() ||
          !TakeImmediate(2, 31))
        return false;
      I.IsDereferenceable = MI.memoperands().front()->isDereferenceable();
      Take({1});
      I.Results.push_back(Cells.unnamed(I.Results[0].Size));
      return true;
    case Function::WidenMask:
      return Has(1, 0) && Has(2, 0) && Has(3, 0) && Has(4, 1) &&
             Take({5}, Into.Exec.Size);
    case Function::IsNotOne:
      if (!Has(1, 1) && !Has(2, 1))
        return false;
      I.Signature = "not one";
      I.MixesLanes = true;
      return MI.getNumExplicitDefs() == 1 && Take({Has(1, 1) ? 2U : 1U});
    default:
      return false;
    }
  }

  void recordOther(const MachineInstr &MI, Instruction &I) {
    // The scalar arithmetic that we can evaluate needs its constants as values.
    const bool IsEvaluated = I.Computes >= Function::ScalarAdd;
    const unsigned Dwords = I.Name.contains("64") ? 2 : 1;
    I.Computes = IsEvaluated ? I.Computes : Function::Other;
    I.Signature = verify::operationNamed(I.Name);
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isImm() && IsEvaluated) {
        I.Inputs.push_back(input(MO, Dwords));
      } else if (!MO.isReg()) {
        I.Computes = Function::Other;
        if (!isAssemblyFlag(MO))
          appendOperand(I.Signature, MO);
      } else if (MO.getReg() && isReal(MO) &&
                 !(MO.isUse() && MO.isImplicit() && isExec(MO.getReg(), TRI))) {
        (MO.isDef() ? I.Results : I.Inputs).push_back(Cells.of(MO));
        // Where the registers stand among the constants matters too.
        if (!MO.isImplicit() && !IsEvaluated)
          I.Signature += MO.isDef() ? 'd' : 'u';
      }
    }
    if (std::optional<Effect> Found = effectOf(MI))
      I.Does = std::make_unique<Effect>(std::move(*Found));
    I.MixesLanes = I.ObeysExec &&
                   (MI.isConvergent(MachineInstr::IgnoreBundle) ||
                    MI.isInlineAsm() || any_of(I.Results, [](const Operand &O) {
                      return O.Is != Operand::Vector;
                    }));
    size_t Parts = 0;
    for (const Operand &O : I.Results)
      Parts += O.Size;
    if (!I.Does && Parts > 1U << Value::PartBits)
      Into.Unreadable = (I.Name + " has too many results").str();
  }

  /// The caller needs these back, though no operand says so.
  void addCalleeSaved(Instruction &Return) {
    for (const MCPhysReg *R = MF.getRegInfo().getCalleeSavedRegs();
         R && *R != 0; ++R)
      Return.Inputs.push_back(Cells.ofPhysical(*R));
  }

  void recordInstruction(const MachineInstr &MI,
                         std::vector<Instruction> &Code) {
    Instruction Rest{.Computes = Function::Undefine, .ObeysExec = true};
    for (const MachineOperand &MO : MI.operands()) {
      if (MO.isRegMask())
        append_range(Rest.Results, Cells.clobberedBy(MO));
      else if (MO.isReg() && MO.isDef() && MO.isUndef() &&
               MO.getSubReg() != 0 &&
               count_if(MI.all_defs(), [&](const MachineOperand &Def) {
                 return Def.getReg() == MO.getReg();
               }) == 1)
        Rest.Results.push_back(Cells.besides(MO));
    }
    Instruction I{.Name = TII.getName(MI.getOpcode()),
                  .Computes = meaningOf(MI).Computes};
    for (const auto &[Prefix, Name] : MMRAMetadata(MI.getMMRAMetadata()))
      I.Number = Prefix == "coexec-number" ? Name : I.Number;
    // A wave ends in all its lanes, but a caller goes on in the active ones.
    const bool Returns = MI.isReturn(MachineInstr::IgnoreBundle) &&
                         !MF.getFunction().hasKernelCallingConv();
    I.ObeysExec = MI.isInlineAsm() || MI.isCall(MachineInstr::IgnoreBundle) ||
                  Returns ||
                  any_of(MI.getDesc().implicit_uses(),
                         [&](MCPhysReg R) { return isExec(R, TRI); });
    I.Compares = meaningOf(MI).has(verify::ComparesLanes);
    I.IsProduct = meaningOf(MI).Runs == verify::Pipeline::Matrix;
    // The allocator takes a product for any other vector instruction, but the
    // hardware runs it in all lanes.
    I.ObeysExec &= !Into.How.IsLowered || !I.IsProduct;
    // What reads EXEC as a scalar has it as an operand like any other.
    if (meaningOf(MI).has(verify::OnScalarUnit) && I.ObeysExec &&
        !MI.isReturn(MachineInstr::IgnoreBundle))
      I.Inputs.push_back(Into.Exec);
    const bool IsLiteral =
        Into.How.IsLowered && I.Computes != Function::Undefine &&
        (I.Computes < Function::And || I.Computes > Function::OrNot) &&
        !(I.Computes == Function::Copy &&
          meaningOf(MI).has(verify::OnScalarUnit));
    if (IsLiteral || !recordKnown(MI, I))
      recordOther(MI, I);
    if (Into.How.IsLowered && Returns)
      addCalleeSaved(I);
    // A call's results are among the registers that it clobbers.
    erase_if(Rest.Results, [&](const Operand &Lost) {
      return any_of(I.Results, [&](const Operand &O) {
        return is_contained(Into.cellsOf(O), Into.cellsOf(Lost).front());
      });
    });
    Code.push_back(std::move(I));
    if (!Rest.Results.empty())
      Code.push_back(std::move(Rest));
  }

  const MachineFunction &MF;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  Program &Into;
  CellNumbering Cells;
  Operand Scc;
};

} // namespace

Program record(const MachineFunction &MF, const Reading &How) {
  Program P;
  P.How = How;
  Recorder(MF, P).run();
  return P;
}

} // namespace coexec::validate
