//===- Copies.cpp - A rotated loop runs what the plain one ran ------------===//

#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"

using namespace llvm;

namespace coexec {
namespace {

std::vector<const MachineInstr *> bodyOf(const MachineBasicBlock &MBB) {
  std::vector<const MachineInstr *> Body;
  for (const MachineInstr &MI : MBB)
    if (!MI.isDebugInstr() && !MI.isBranch())
      Body.push_back(&MI);
  return Body;
}

/// Where a block goes if its one conditional branch is taken, and if not.
struct Ways {
  unsigned Condition = 0;
  const MachineBasicBlock *Taken = nullptr;
  const MachineBasicBlock *Otherwise = nullptr;

  bool operator==(const Ways &) const = default;
};

Ways waysOutOf(const MachineBasicBlock &MBB) {
  Ways Found{0, nullptr, MBB.getNextNode()};
  for (const MachineInstr &MI : MBB.terminators()) {
    if (MI.isUnconditionalBranch()) {
      Found.Otherwise = MI.getOperand(0).getMBB();
    } else if (MI.isBranch()) {
      Found.Condition = MI.getOpcode();
      Found.Taken = MI.getOperand(0).getMBB();
    }
  }
  return Found;
}

std::optional<Violation> checkCopy(Instructions Original,
                                   const MachineBasicBlock &MBB) {
  const std::vector<const MachineInstr *> Copy = bodyOf(MBB);
  for (const auto [Theirs, Ours] : zip_longest(Original, Copy)) {
    if (!Theirs)
      return Violation{Ours.value_or(nullptr), "is a copy of nothing"};
    if (!Ours || !(*Theirs)->isIdenticalTo(**Ours))
      return Violation{*Theirs, "has no true copy outside the loop"};
  }
  return std::nullopt;
}

} // namespace

std::optional<Violation> checkCopies(const RotatedLoop &Blocks,
                                     size_t TailSize) {
  const std::vector<const MachineInstr *> Body = bodyOf(Blocks.Loop);
  if (auto Found = checkCopy(ArrayRef(Body).take_front(TailSize), Blocks.Exit))
    return Found;
  if (auto Found = checkCopy(ArrayRef(Body).drop_front(TailSize), Blocks.Entry))
    return Found;
  const Ways Out = waysOutOf(Blocks.Loop);
  const bool Decides =
      (Out.Taken == &Blocks.Loop && Out.Otherwise == &Blocks.Exit) ||
      (Out.Taken == &Blocks.Exit && Out.Otherwise == &Blocks.Loop);
  if (!Decides || waysOutOf(Blocks.Entry) != Out ||
      waysOutOf(Blocks.Exit) != Ways{0, nullptr, &Blocks.After} ||
      Blocks.Loop.pred_size() != 2 || Blocks.Exit.pred_size() != 2)
    return Violation{&Blocks.Loop.back(),
                     "does not lead to one tail for each head"};
  return std::nullopt;
}

} // namespace coexec
