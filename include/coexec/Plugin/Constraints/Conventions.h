//===- Conventions.h - What a function's author relies on -------*- C++ -*-===//
//
// Real kernels count on orders and distances that no dependence expresses.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_CONSTRAINTS_CONVENTIONS_H
#define COEXEC_PLUGIN_CONSTRAINTS_CONVENTIONS_H

#include "coexec/Check/Reordering.h"
#include "coexec/Isa/InstructionSet.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

class Conventions {
public:
  Conventions(const llvm::MachineFunction &MF, InstructionSet &Isa,
              Overruled Hints);

  /// Whether the plan ignores the hint \p MI.
  bool overrules(const llvm::MachineInstr &MI) const;

  /// Whether a wait somewhere lets a number of operations on \p C remain, which
  /// makes their order part of the meaning.
  bool isCounted(Counter C) const { return (Counted >> indexOf(C) & 1) != 0; }

  /// The first statement of which we do not know what it does; null if none.
  const llvm::MachineInstr *opaqueAssembly() const { return Opaque; }

  /// Whether part of the function must keep the order that stock LLVM finds.
  bool freezesCode() const { return !Frozen.empty(); }
  bool isFrozen(const llvm::MachineInstr &MI) const {
    return Frozen.contains(&MI);
  }

private:
  void noteWaits(const Operation &Op);
  void freezeAroundAssembly(const llvm::MachineInstr &Asm, InstructionSet &Isa);
  void freezeHintedRegions(const llvm::MachineBasicBlock &MBB);

  Overruled Hints;
  const llvm::MachineInstr *Opaque = nullptr;
  unsigned Counted = 0;
  llvm::DenseSet<const llvm::MachineInstr *> Frozen;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_CONSTRAINTS_CONVENTIONS_H
