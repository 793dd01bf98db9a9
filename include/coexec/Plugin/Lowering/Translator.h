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
  /// Encoded leaves out the operands that LLVM adds only to track liveness, and
  /// that the hardware neither reads nor writes. It is for allocated code.
  enum Operands : uint8_t { All, Encoded };

  Translator(InstructionSet &Isa, const llvm::MachineFunction &MF,
             Operands Kept = All);

  /// A matrix instruction that the model lacks comes out as a scalar one;
  /// functions that hold any are not scheduled.
  Instruction translate(const llvm::MachineInstr &MI);

  RegisterRange rangeOf(llvm::Register Virtual);

  /// The lanes of virtual registers that are live at \p Slot.
  std::vector<RegisterRange> liveAt(llvm::SlotIndex Slot,
                                    const llvm::LiveIntervals &LIS);

private:
  void timeStatement(const llvm::MachineInstr &Asm, Instruction &I);
  void timeFoldedBranch(const llvm::MachineInstr &Header, Instruction &I);
  void addOperand(Instruction &I, const llvm::MachineOperand &MO);
  Operation fenceOperation(const llvm::MachineInstr &Fence) const;

  InstructionSet &Isa;
  const llvm::MachineFunction &MF;
  const llvm::TargetRegisterInfo &TRI;
  Operands Kept;
  llvm::DenseMap<llvm::Register, RegisterRange> Numbered;
  uint32_t NextNumber = RegisterRange::FirstVirtual;
  /// The lane mask of each 32 bits of a tuple.
  llvm::SmallVector<llvm::LaneBitmask, 32> DwordMasks;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_TRANSLATOR_H
