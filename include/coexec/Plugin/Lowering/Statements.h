//===- Statements.h - Inline assembly in the model's terms ------*- C++ -*-===//

#ifndef COEXEC_PLUGIN_LOWERING_STATEMENTS_H
#define COEXEC_PLUGIN_LOWERING_STATEMENTS_H

#include "coexec/Assembly/Statement.h"
#include "coexec/Isa/InstructionSet.h"

namespace coexec {

/// One instruction of an assembly statement.
struct StatementPart {
  Instruction Timing;
  bool Loads = false;
  bool Stores = false;
};

/// Empty for an empty or opaque statement. The parts have stand-in registers,
/// unless \p Asm \p IsAllocated.
llvm::SmallVector<StatementPart, 1> partsOf(const llvm::MachineInstr &Asm,
                                            InstructionSet &Isa,
                                            bool IsAllocated = false);

/// Why LLVM's order and registers must stay around \p Asm. It completes "it
/// ...", and is empty if they need not.
std::string whyOpaque(const llvm::MachineInstr &Asm);

/// Gives \p Asm an operand for each \p Wanted register that it uses without
/// one, unless it is opaque. Returns whether there was any.
bool declareRegisters(llvm::MachineInstr &Asm,
                      llvm::function_ref<bool(const SpecialRegister &)> Wanted);

/// Whether \p MI is a statement without instructions.
bool isEmptyAssembly(const llvm::MachineInstr &MI);

/// The opcodes of \p MI: its own, or those of its statement.
llvm::SmallVector<OpcodeRef, 1> opcodesOf(const llvm::MachineInstr &MI);

/// Whether any of those has an OpcodeTrait or a Kind.
template <typename Property>
bool holds(const llvm::MachineInstr &MI, Property Wanted) {
  return any_of(opcodesOf(MI), [&](OpcodeRef Own) { return Own.is(Wanted); });
}

} // namespace coexec

#endif // COEXEC_PLUGIN_LOWERING_STATEMENTS_H
