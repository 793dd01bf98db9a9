//===- Reordering.cpp - A new order, and nothing else ---------------------===//

#include "coexec/Plugin/Lowering/Reorder.h"
#include "coexec/Plugin/Transforms/Transform.h"

using namespace llvm;

namespace coexec {
namespace {

class NewOrder final : public Change {
public:
  explicit NewOrder(Order Nodes) : Nodes(std::move(Nodes)) {}

  std::optional<Violation> check(const Site &At) const override {
    for (const BlockOrder &B : changedBlocks(*At.Where))
      if (auto Found = At.Judge.check(B.Before, B.After, At.Boundary))
        return Found;
    return std::nullopt;
  }

  void apply(const Site &At) const override {
    for (const BlockOrder &B : changedBlocks(*At.Where))
      reorder(*B.MBB, B.After, At.Facts.Intervals);
  }

private:
  struct BlockOrder {
    MachineBasicBlock *MBB = nullptr;
    std::vector<MachineInstr *> Before;
    std::vector<MachineInstr *> After;
  };

  std::vector<BlockOrder> changedBlocks(const MachineRegion &Where) const {
    const std::vector<MachineInstr *> Code = Where.instructions();
    std::vector<BlockOrder> Blocks(Where.Blocks.size());
    size_t Current = 0;
    for (const auto [Old, New] : zip_equal(Code, Nodes)) {
      BlockOrder &B = Blocks[Current];
      if (Code[New])
        B.After.push_back(Code[New]);
      if (Old)
        B.Before.push_back(Old);
      else
        B.MBB = Where.Blocks[Current++];
    }
    erase_if(Blocks, [](const BlockOrder &B) { return B.Before == B.After; });
    return Blocks;
  }

  Order Nodes;
};

} // namespace

std::shared_ptr<const Change> makeReordering(Order Nodes) {
  return std::make_shared<NewOrder>(std::move(Nodes));
}

} // namespace coexec
