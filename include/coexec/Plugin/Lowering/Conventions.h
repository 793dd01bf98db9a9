//===- Conventions.h - What a function's author relies on -------*- C++ -*-===//
//
// Real kernels count on orders and distances that no dependence expresses.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_LOWERING_CONVENTIONS_H
#define COEXEC_PLUGIN_LOWERING_CONVENTIONS_H

#include "coexec/Isa/InstructionSet.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

class Conventions {
public:
  Conventions(const llvm::MachineFunction &MF, InstructionSet &Isa,
              bool OverruleHints);

  bool overrulesHints() const { return OverruleHints; }

  /// Whether a wait somewhere lets a number of operations on \p C remain, which
  /// makes their order part of the meaning.
  bool isCounted(Counter C) const { return (Counted >> indexOf(C) & 1) != 0; }

  /// Whether inline assembly has instructions, of which LLVM knows nothing.
  bool hasAssembly() const { return HasAssembly; }
  /// Whether part of the function must keep the order that stock LLVM finds.
  bool freezesCode() const { return !Frozen.empty(); }
  bool isFrozen(const llvm::MachineInstr &MI) const {
    return Frozen.contains(&MI);
  }

private:
  void noteWaits(const llvm::MachineInstr &MI, InstructionSet &Isa);
  void freezeAroundAssembly(const llvm::MachineInstr &Asm, InstructionSet &Isa);
  void freezeHintedRegions(const llvm::MachineBasicBlock &MBB);

  bool OverruleHints;
  bool HasAssembly = false;
  unsigned Counted = 0;
  llvm::DenseSet<const llvm::MachineInstr *> Frozen;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_CONVENTIONS_H
