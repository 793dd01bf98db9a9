//===- DebugValues.h - Keeps debug values true across a reorder -*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H
#define COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H

#include "llvm/CodeGen/MachineBasicBlock.h"

namespace coexec {

/// Each debug instruction follows whatever wrote the registers that it names.
class DebugValues {
public:
  /// Takes the debug instructions out of \p MBB.
  explicit DebugValues(llvm::MachineBasicBlock &MBB);

  /// Puts them back, once the rest has been reordered.
  void restore();

private:
  struct Detached {
    llvm::MachineInstr *Debug;
    llvm::SmallVector<llvm::MachineInstr *, 1> Anchors;
  };

  llvm::MachineBasicBlock &MBB;
  std::vector<Detached> Taken;
};

/// LLVM's si-wqm crashes if it has to change EXEC at a debug instruction, which
/// any change to any block can lead to. So a function with whole-wave code
/// loses them all. Returns whether it had any.
bool dropDebugValuesOfWholeWaveCode(llvm::MachineFunction &MF);

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_DEBUGVALUES_H
