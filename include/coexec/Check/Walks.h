//===- Walks.h - Visits a machine function's instructions -------*- C++ -*-===//

#ifndef COEXEC_CHECK_WALKS_H
#define COEXEC_CHECK_WALKS_H

#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec {

/// In layout order, with those in bundles. The list is a copy, so a loop over
/// it may add and erase instructions.
template <typename Function> auto instructionsOf(Function &MF) {
  std::vector<decltype(std::ref(MF.front().instr_front()))> All;
  for (auto &MBB : MF)
    llvm::copy(MBB.instrs(), std::back_inserter(All));
  return All;
}

/// Calls \p Visit for each instruction on each path that leads away from one of
/// \p Starts, until it returns false. Each path carries a count, from 0, and a
/// block is entered once with each. Returns whether a path left the function.
inline bool followPaths(
    llvm::ArrayRef<const llvm::MachineInstr *> Starts, bool Forward,
    llvm::function_ref<bool(const llvm::MachineInstr &, unsigned &)> Visit) {
  using Block = const llvm::MachineBasicBlock *;
  const auto Beyond = [&](const llvm::MachineInstr *MI) {
    return Forward ? MI->getNextNode() : MI->getPrevNode();
  };
  llvm::SmallVector<std::tuple<Block, const llvm::MachineInstr *, unsigned>>
      Open;
  for (const llvm::MachineInstr *MI : Starts)
    Open.emplace_back(MI->getParent(), Beyond(MI), 0);
  llvm::DenseSet<std::pair<Block, unsigned>> Entered;
  bool Left = false;
  while (!Open.empty()) {
    auto [MBB, MI, Count] = Open.pop_back_val();
    while (MI && Visit(*MI, Count))
      MI = Beyond(MI);
    if (MI)
      continue;
    const auto Neighbours = Forward ? MBB->successors() : MBB->predecessors();
    Left |= Neighbours.empty();
    for (const Block Next : Neighbours)
      if (Entered.insert({Next, Count}).second)
        Open.emplace_back(Next,
                          Next->empty() ? nullptr
                          : Forward     ? &Next->instr_front()
                                        : &Next->instr_back(),
                          Count);
  }
  return Left;
}

} // namespace coexec

#endif // COEXEC_CHECK_WALKS_H
