//===- Counting.cpp - Where the author counts operations or cycles --------===//

#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace coexec {
namespace {

bool isGfx9(const MachineInstr &MI) {
  return MI.getMF()->getSubtarget().getCPU().starts_with("gfx9");
}

CountedQueues countedBy(const Action &Wait, bool IsGfx9) {
  CountedQueues Counted;
  const StringRef Name = Wait.Opcode;
  const auto Note = [&](Queue Q, uint64_t FieldMask) {
    const uint64_t Field = Wait.Immediate & FieldMask;
    Counted[static_cast<size_t>(Q)] = Field != 0 && Field != FieldMask;
  };
  if (Name == "S_WAITCNT") {
    Note(Queue::Loads, IsGfx9 ? 0xc00f : 0xfc00);
    Note(Queue::Lds, IsGfx9 ? 0x0f00 : 0x03f0);
  }
  if (Name.ends_with("CNT_DSCNT")) {
    Note(Name.contains("LOAD") ? Queue::Loads : Queue::Stores, 0x3f00);
    Note(Queue::Lds, 0x3f);
  }
  constexpr std::pair<StringRef, Queue> Named[] = {
      {"S_WAIT_LOADCNT", Queue::Loads},   {"S_WAIT_STORECNT", Queue::Stores},
      {"S_WAIT_DSCNT", Queue::Lds},       {"S_WAITCNT_VMCNT", Queue::Loads},
      {"S_WAITCNT_VSCNT", Queue::Stores}, {"S_WAITCNT_LGKMCNT", Queue::Lds},
      {"S_WAIT_ASYNCCNT", Queue::Async},  {"S_WAIT_TENSORCNT", Queue::Tensor}};
  for (const auto &[Opcode, Q] : Named)
    if (Name == Opcode)
      Note(Q, 0xffff);
  return Counted;
}

std::optional<Queue> queueOf(const Action &A, bool IsGfx9) {
  const StringRef Name = A.Opcode;
  if (Name.starts_with("DS_"))
    return Queue::Lds;
  if (!(A.Loads || A.Stores) || Name.starts_with("S_") ||
      Name.contains("PREFETCH"))
    return std::nullopt;
  if (Name.starts_with("TENSOR_"))
    return Queue::Tensor;
  if (Name.contains("ASYNC"))
    return Queue::Async;
  const bool Returns = Name.contains("LOAD") || Name.contains("RTN");
  return Returns || IsGfx9 ? Queue::Loads : Queue::Stores;
}

/// For each position, the sum of the wait states before it.
std::vector<int> waitStatesIn(Instructions Code) {
  std::vector<int> States{0};
  for (const MachineInstr *MI : Code) {
    const StringRef Name = opcodeOf(*MI);
    int Provides = Name.starts_with("V_") ? 1 : 0;
    if (isGfx9(*MI) && !MI->isMetaInstruction() && !MI->isInlineAsm())
      Provides = Name == "S_NOP"
                     ? static_cast<int>(MI->getOperand(0).getImm()) + 1
                     : 1;
    States.push_back(States.back() + Provides);
  }
  return States;
}

bool sharesRegister(const MachineInstr &Asm, const MachineInstr &MI) {
  const TargetRegisterInfo *TRI = MI.getMF()->getSubtarget().getRegisterInfo();
  return any_of(MI.explicit_operands(), [&](const MachineOperand &MO) {
    return MO.isReg() && MO.getReg() &&
           (Asm.modifiesRegister(MO.getReg(), TRI) ||
            (MO.isDef() && Asm.readsRegister(MO.getReg(), TRI)));
  });
}

} // namespace

CountedQueues findCountedQueues(const MachineFunction &MF) {
  CountedQueues Counted;
  for (const MachineBasicBlock &MBB : MF) {
    for (const MachineInstr &MI : MBB) {
      if (isOpaqueAssembly(MI))
        return Counted.set();
      for (const Action &A : actionsOf(MI))
        if (A.Opcode.starts_with("S_WAIT"))
          Counted |= countedBy(A, isGfx9(MI));
    }
  }
  return Counted;
}

std::optional<Violation> checkCountedOrder(const Reordering &R,
                                           CountedQueues Counted) {
  if (Counted.none())
    return std::nullopt;
  std::array<unsigned, CountedQueues().size()> Previous{};
  for (const auto [MI, Position] : zip_equal(R.Before, R.NewPosition)) {
    for (const Action &A : actionsOf(*MI)) {
      const std::optional<Queue> Q = queueOf(A, isGfx9(*MI));
      if (!Q || !Counted[static_cast<size_t>(*Q)])
        continue;
      const unsigned Earlier =
          std::exchange(Previous[static_cast<size_t>(*Q)], Position);
      if (Position < Earlier)
        return Violation{MI, "passes " + quote(*R.After[Earlier]) +
                                 ", though a wait counts them"};
    }
  }
  return std::nullopt;
}

std::optional<Violation> checkAssemblyDistances(const Reordering &R) {
  constexpr int LongestHazard = 20;
  if (none_of(R.Before, std::mem_fn(&MachineInstr::isInlineAsm)))
    return std::nullopt;
  const std::vector<int> Old = waitStatesIn(R.Before);
  const std::vector<int> New = waitStatesIn(R.After);
  std::vector<unsigned> OldPosition(R.After.size());
  for (const auto [Was, Is] : enumerate(R.NewPosition))
    OldPosition[Is] = Was;
  for (const auto [At, Asm] : enumerate(R.After)) {
    if (!isOpaqueAssembly(*Asm) ||
        !Regex("v_s?(mfma|wmma)", Regex::IgnoreCase)
             .match(Asm->getOperand(0).getSymbolName()))
      continue;
    for (size_t Next = At + 1; Next < R.After.size(); ++Next) {
      const int Distance = New[Next] - New[At];
      if (Distance >= LongestHazard)
        break;
      if (Distance < Old[OldPosition[Next]] - Old[OldPosition[At]] &&
          sharesRegister(*Asm, *R.After[Next]))
        return Violation{R.After[Next], "moves closer to " + quote(*Asm)};
    }
  }
  return std::nullopt;
}

} // namespace coexec
