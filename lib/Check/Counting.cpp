//===- Counting.cpp - Where the author counts operations or cycles --------===//

#include "coexec/Check/Reordering.h"
#include "coexec/Check/Walks.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

namespace coexec {
namespace {

bool isGfx9(const MachineInstr &MI) {
  return MI.getMF()->getSubtarget().getCPU().starts_with("gfx9");
}

std::optional<verify::HardwareCounter> queueOf(const Action &A, bool IsGfx9) {
  using namespace verify;
  if (A.Opcode->Runs == Pipeline::Lds)
    return DsCnt;
  if (!(A.Loads || A.Stores) || A.Opcode->has(OnScalarUnit, Prefetch))
    return std::nullopt;
  if (A.Opcode->has(Tensor))
    return TensorCnt;
  if (A.Opcode->has(Async))
    return AsyncCnt;
  return A.Opcode->has(ReturnsData) || IsGfx9 ? LoadCnt : StoreCnt;
}

/// For each position, the sum of the wait states before it.
std::vector<int> waitStatesIn(Instructions Code) {
  std::vector<int> States{0};
  for (const MachineInstr *MI : Code) {
    const verify::Meaning &Opcode = meaningOf(*MI);
    int Provides = Opcode.isValu() ? 1 : 0;
    if (isGfx9(*MI) && !MI->isMetaInstruction() && !MI->isInlineAsm())
      Provides = Opcode.has(verify::Nop) && !Opcode.isValu()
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
  for (const MachineInstr &MI : instructionsOf(MF)) {
    if (isOpaqueAssembly(MI))
      return Counted.set();
    for (const Action &A : actionsOf(MI))
      for (const verify::CountField &Field : A.Opcode->CountFields)
        if (const unsigned Count = Field.countIn(A.Immediate, isGfx9(MI));
            Count != 0 && Count != Field.countIn(UINT64_MAX, isGfx9(MI)))
          Counted.set(Field.Of);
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
      const auto Q = queueOf(A, isGfx9(*MI));
      if (!Q || !Counted[*Q])
        continue;
      const unsigned Earlier = std::exchange(Previous[*Q], Position);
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
        !verify::mentionsMatrixWork(Asm->getOperand(0).getSymbolName()))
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
