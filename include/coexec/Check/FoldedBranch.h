//===- FoldedBranch.h - A conditional block as one bundle -------*- C++ -*-===//
//
// While a loop is scheduled before allocation, a branch that only skips a
// conditional block is folded into a bundle, so that the loop is one block:
//
//   %save = COPY $exec              BUNDLE, with the operands of all members
//   %mask = S_AND %save, %ok          %save = COPY $exec
//   $exec = S_MOV_term %mask          %mask = S_AND %save, %ok
//   S_CBRANCH_EXECZ join              $exec = S_MOV %mask
// then:                               skip marker
//   %tile = GLOBAL_LOAD ...           %tile = GLOBAL_LOAD ...
// join:                               join marker
//   $exec = S_OR $exec, %save         $exec = S_OR $exec, %save
//
// The bundle moves as a whole, and becomes the same blocks again before LLVM
// sees it. So nothing enters or leaves the conditional block, which runs in the
// lanes that it always did.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CHECK_FOLDEDBRANCH_H
#define COEXEC_CHECK_FOLDEDBRANCH_H

#include "llvm/CodeGen/MachineInstrBundle.h"

namespace coexec {

/// The header of such a bundle has a constant as its first operand, which no
/// bundle of LLVM's has.
inline bool isFoldedBranch(const llvm::MachineInstr &MI) {
  return MI.isBundle() && MI.getNumOperands() != 0 && MI.getOperand(0).isImm();
}

/// Markers are KILLs that start with a constant. A skip marker has the odds of
/// running the block, and then the condition on which it is skipped.
inline bool isSkipMarker(const llvm::MachineInstr &MI) {
  return MI.isKill() && MI.getNumOperands() > 1 && MI.getOperand(0).isImm();
}

/// A join marker has only the number of skips that end at it.
inline bool isJoinMarker(const llvm::MachineInstr &MI) {
  return MI.isKill() && MI.getNumOperands() == 1 && MI.getOperand(0).isImm();
}

template <typename Instr> auto membersOf(Instr &Header) {
  return llvm::make_range(std::next(Header.getIterator()),
                          llvm::getBundleEnd(Header.getIterator()));
}

} // namespace coexec

#endif // COEXEC_CHECK_FOLDEDBRANCH_H
