//===- AgprForms.h - Moves virtual registers into AGPRs ---------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_TRANSFORMS_AGPRFORMS_H
#define COEXEC_PLUGIN_TRANSFORMS_AGPRFORMS_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/LiveIntervals.h"

namespace coexec {

/// Registers that have to be in one file, as a product's result and the sum
/// that it adds to do.
using Web = llvm::SmallSetVector<llvm::Register, 2>;

class AgprForms {
public:
  AgprForms(llvm::MachineFunction &MF, InstructionSet &Isa);

  bool isAgpr(llvm::Register R) const;
  /// The class of AGPRs with the width of \p R; null if it is no vector.
  const llvm::TargetRegisterClass *classFor(llvm::Register R) const;
  Web webOf(llvm::Register R) const;

  /// Whether its instruction, or another form of that, can have an AGPR there.
  bool takesAgpr(const llvm::MachineOperand &MO) const;
  /// Whether it could name a VGPR with a copy of the value.
  bool mayBeCopied(const llvm::MachineOperand &MO) const;

  /// One of the last two must hold for each operand that names \p Values.
  void moveToAgprs(const Web &Values, llvm::LiveIntervals &LIS) const;

private:
  void copyThroughVgpr(llvm::MachineOperand &MO,
                       llvm::LiveIntervals &LIS) const;

  llvm::MachineRegisterInfo &MRI;
  const llvm::TargetInstrInfo &TII;
  const llvm::TargetRegisterInfo &TRI;
  InstructionSet &Isa;
  llvm::StringMap<const llvm::TargetRegisterClass *> Classes;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_TRANSFORMS_AGPRFORMS_H
