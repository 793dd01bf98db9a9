//===- Viewer.h - From an MCInst to the verifier's view ---------*- C++ -*-===//
//
// LLVM's pseudo opcodes have the same names and operands as the encoded ones,
// so this serves both. It has its own table of opcodes, and not the model's,
// on which the scheduler and the repairs rely, so that one mistake cannot fool
// both sides. Only the tables of matrix shapes are shared.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_VIEWER_H
#define COEXEC_VERIFY_VIEWER_H

#include "coexec/Verify/FinalCode.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include <optional>

namespace coexec::verify {

/// Adds the features that follow from the modifiers of the vector instruction
/// \p Inst, which still has its expressions.
void viewModifiers(const Gpu &G, const llvm::MCInst &Inst, FinalInstruction &I);

/// Fills in the streams of \p I, or the counts that it waits for.
void assignStreams(const Gpu &G, FinalInstruction &I);
void assignWaits(const Gpu &G, llvm::ArrayRef<CountField> Fields,
                 FinalInstruction &I);

/// Remembers its answers, so give each thread its own.
class Viewer {
public:
  Viewer(const Gpu &G, const llvm::MCInstrInfo &Opcodes,
         const llvm::MCRegisterInfo &RegisterNames)
      : G(G), Opcodes(Opcodes), RegisterNames(RegisterNames) {}

  /// The caller adds the branch target.
  FinalInstruction view(const llvm::MCInst &Inst);

  /// Empty for a register that no rule speaks of, such as SCC.
  std::optional<Registers> registersOf(llvm::MCRegister Register);

private:
  FinalInstruction viewOpcode(unsigned Opcode) const;
  void addRegisters(FinalInstruction &I);

  const Gpu &G;
  const llvm::MCInstrInfo &Opcodes;
  const llvm::MCRegisterInfo &RegisterNames;
  llvm::DenseMap<unsigned, FinalInstruction> ByOpcode;
  llvm::DenseMap<unsigned, std::optional<Registers>> ByRegister;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_VIEWER_H
