//===- Translator.h - From MachineInstr to the model ------------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_TRANSLATOR_H
#define COEXEC_PLUGIN_LOWERING_TRANSLATOR_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// Numbers virtual registers as it meets them.
class Translator {
public:
  Translator(InstructionSet &Isa, const llvm::MachineFunction &MF);

  /// A matrix instruction that the model lacks comes out as a scalar one;
  /// functions that hold any are not scheduled.
  Instruction translate(const llvm::MachineInstr &MI);

  /// The same without the operands that LLVM adds only to track liveness, and
  /// that the hardware neither reads nor writes. For allocated code.
  Instruction translateEncoded(const llvm::MachineInstr &MI);

  /// What the hardware runs for \p MI: one instruction, or those of a
  /// statement, which has none if it is empty or opaque. For allocated code.
  llvm::SmallVector<Instruction, 1> expand(const llvm::MachineInstr &MI);

  /// The lanes of virtual registers that are live at \p Slot.
  std::vector<RegisterRange> liveAt(llvm::SlotIndex Slot,
                                    const llvm::LiveIntervals &LIS);

private:
  Instruction
  translate(const llvm::MachineInstr &MI,
            llvm::function_ref<bool(const llvm::MachineOperand &)> Keeps);
  void timeStatement(const llvm::MachineInstr &Asm, Instruction &I);
  void timeFoldedBranch(const llvm::MachineInstr &Header, Instruction &I);
  RegisterRange rangeOf(llvm::Register Virtual);
  void addOperand(Instruction &I, const llvm::MachineOperand &MO);
  Operation fenceOperation(const llvm::MachineInstr &Fence) const;

  InstructionSet &Isa;
  const llvm::MachineFunction &MF;
  const llvm::TargetRegisterInfo &TRI;
  llvm::DenseMap<llvm::Register, RegisterRange> Numbered;
  uint32_t NextNumber = RegisterRange::FirstVirtual;
  /// The lane mask of each 32 bits of a tuple.
  llvm::SmallVector<llvm::LaneBitmask, 32> DwordMasks;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_TRANSLATOR_H
