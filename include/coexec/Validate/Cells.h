//===- Cells.h - Numbers the cells of a function ---------------*- C++ -*-===//

#ifndef COEXEC_VALIDATE_CELLS_H
#define COEXEC_VALIDATE_CELLS_H

#include "coexec/Validate/Program.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

namespace coexec::validate {

inline bool isExec(llvm::Register R, const llvm::TargetRegisterInfo &TRI) {
  return R.isPhysical() && llvm::StringRef(TRI.getName(R)).starts_with("EXEC");
}

class CellNumbering {
public:
  /// Fills in the pool and the entry values of \p Into.
  CellNumbering(const llvm::MachineFunction &MF, Program &Into);

  /// Returns how many local cells the block before has.
  unsigned startBlock() { return std::exchange(Locals, 0); }

  Operand of(const llvm::MachineOperand &MO);
  Operand ofPhysical(llvm::MCRegister R);
  /// As much of a spill slot as \p Like takes, from \p Offset bytes on.
  Operand ofSlot(int Slot, int64_t Offset, const Operand &Like);
  /// Scalar cells that no register has.
  Operand unnamed(unsigned Count);
  Operand ofConstant(int64_t Value, unsigned Dwords);
  /// What becomes undefined when \p Def writes part of a virtual register.
  Operand besides(const llvm::MachineOperand &Def);
  /// The physical registers that \p Mask does not preserve, of those that the
  /// function names.
  llvm::SmallVector<Operand> clobberedBy(const llvm::MachineOperand &Mask);

  /// \p O must not be a constant.
  unsigned bitsOf(const Operand &O) const { return O.Size * cellBits(O.Is); }

private:
  struct Virtual {
    const llvm::MachineBasicBlock *Home = nullptr; ///< Of its first mention.
    bool IsLocal = true;
    Operand Whole;
  };

  unsigned cellBits(Operand::Kind Is) const {
    return Is == Operand::Vector && Into.How.SplitsVgprs ? 16 : 32;
  }
  Operand::Kind kindOf(llvm::MCRegister R) const;
  Cell cellNamed(uint64_t Name, LastingCell New);
  const Operand &wholeOf(llvm::Register R);

  const llvm::MachineRegisterInfo &MRI;
  const llvm::TargetRegisterInfo &TRI;
  Program &Into;
  std::vector<Virtual> Virtuals;
  llvm::DenseMap<llvm::MCRegister, Operand> Physicals;
  llvm::DenseMap<uint64_t, Cell> Named;
  llvm::SetVector<llvm::MCRegister> Dwords; ///< The physical ones in use.
  unsigned Locals = 0;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_CELLS_H
