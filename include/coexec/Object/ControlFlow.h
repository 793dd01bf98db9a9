//===- ControlFlow.h - Blocks and loops of final code -----------*- C++ -*-===//

#ifndef COEXEC_OBJECT_CONTROLFLOW_H
#define COEXEC_OBJECT_CONTROLFLOW_H

#include "coexec/Object/Kernel.h"

namespace coexec {

struct InnerLoop {
  /// Indices into the kernel's code, in layout order. Every block counts.
  std::vector<unsigned> Body;
  unsigned Blocks = 1;
  /// Some waves pass an extra barrier on the way here.
  bool Staggered = false;
};

class ControlFlow {
public:
  /// A fragment with no loop and no end is taken as the body of one.
  explicit ControlFlow(const Kernel &K);

  bool closesFragment() const { return ClosesFragment; }
  std::vector<InnerLoop> innerLoops() const;

private:
  struct BasicBlock {
    llvm::ArrayRef<Instruction> Code;
    llvm::SmallVector<unsigned, 2> Predecessors;
  };

  unsigned firstOf(unsigned Block) const {
    return Blocks[Block].Code.data() - K.Code.data();
  }
  void link(unsigned From, unsigned To);
  bool isConditionalBarrier(unsigned Block) const;

  const Kernel &K;
  bool ClosesFragment = false;
  std::vector<BasicBlock> Blocks;
  std::vector<llvm::SmallVector<unsigned, 2>> Successors;
};

} // namespace coexec

#endif // COEXEC_OBJECT_CONTROLFLOW_H
