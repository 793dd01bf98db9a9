//===- Selectors.h - Which half of a source a result takes ------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_ERRATA_INSTRUCTIONS_SELECTORS_H
#define COEXEC_PLUGIN_ERRATA_INSTRUCTIONS_SELECTORS_H

#include "llvm/CodeGen/MachineInstr.h"

namespace coexec {

// Bits of a source's modifiers. Each selector makes one result take the high
// half.
constexpr int64_t Negate = 1;
constexpr int64_t OpSel = 4;
constexpr int64_t OpSelHi = 8;

/// A source of a packed instruction, which has one result and then each
/// source's modifiers and value.
struct PackedSource {
  PackedSource(llvm::MachineInstr &MI, unsigned Position)
      : Modifiers(MI.getOperand(1 + 2 * Position)),
        Value(MI.getOperand(2 + 2 * Position)) {}

  bool has(int64_t Selector) const {
    return (Modifiers.getImm() & Selector) != 0;
  }
  void toggle(int64_t Selectors) const {
    Modifiers.setImm(Modifiers.getImm() ^ Selectors);
  }

  llvm::MachineOperand &Modifiers;
  llvm::MachineOperand &Value;
};

} // namespace coexec

#endif // COEXEC_PLUGIN_ERRATA_INSTRUCTIONS_SELECTORS_H
