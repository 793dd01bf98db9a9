//===- ControlFlow.h - Blocks and loops of final code -----------*- C++ -*-===//

#ifndef COEXEC_CODE_CONTROLFLOW_H
#define COEXEC_CODE_CONTROLFLOW_H

#include "coexec/Verify/FinalCode.h"

namespace coexec {

/// Whether a conditional block with these opcodes only makes some waves pass an
/// extra barrier, as ping-pong kernels do to run half a trip apart.
bool staggersWaves(llvm::ArrayRef<OpcodeRef> Block);

class ControlFlow {
public:
  static constexpr unsigned NoLoop = ~0U;

  /// Finding each level of loops takes a pass over its code. Below this many,
  /// only the innermost loops are found.
  static constexpr unsigned MaxDepth = 32;

  /// What no schedule changes comes first, so that two builds agree on which of
  /// two paths has more.
  struct Work {
    unsigned MatrixInstructions = 0;
    unsigned Accesses = 0;
    unsigned Instructions = 0;

    auto operator<=>(const Work &) const = default;
  };

  struct Block {
    unsigned Begin = 0; ///< Its first instruction.
    unsigned End = 0;   ///< One past its last.
    /// Of two, the first is the branch's target.
    llvm::SmallVector<unsigned, 2> Successors;
    llvm::SmallVector<unsigned, 2> Predecessors;
    unsigned Loop = NoLoop; ///< The innermost one that holds it.
    unsigned MatrixInstructions = 0;
    /// The most that any path from its start runs, before a back edge.
    Work Ahead;
  };

  struct Loop {
    unsigned Header = 0;
    std::vector<unsigned> Blocks; ///< Sorted, with those of inner loops.
    unsigned Parent = NoLoop;
    unsigned Height = 0; ///< The levels of loops inside it.
    unsigned Depth = 0;  ///< The levels of loops around it.
    /// The most outermost loops that any path runs after the nest that holds
    /// it.
    unsigned LaterNests = 0;
    bool HasMatrixWork = false;
    /// A waterfall or spin loop inside another, which mostly runs once.
    bool IsBrief = false;
    /// Its main work is in the loops that it holds: its matrix work, if any.
    bool IsNest = false;
    /// Some waves pass an extra barrier on the way here.
    bool Staggered = false;

    bool contains(unsigned Block) const {
      return llvm::binary_search(Blocks, Block);
    }
  };

  /// A fragment with no loop and no end is taken as the body of one.
  explicit ControlFlow(const verify::FinalCode &Code, bool IsFragment = false);

  const verify::FinalCode &code() const { return Code; }
  bool isFragment() const { return IsFragment; }
  bool closesFragment() const { return ClosesFragment; }
  bool isTooDeep() const { return IsTooDeep; }
  llvm::ArrayRef<Block> blocks() const { return Blocks; }
  /// In layout order, each before the loops that it holds.
  llvm::ArrayRef<Loop> loops() const { return Loops; }
  /// Null for NoLoop.
  const Loop *loopAt(unsigned Index) const {
    return Index == NoLoop ? nullptr : &Loops[Index];
  }

  /// The instructions of \p L, in layout order.
  std::vector<unsigned> bodyOf(const Loop &L) const;

private:
  llvm::ArrayRef<verify::FinalInstruction> codeOf(const Block &B) const {
    return llvm::ArrayRef(Code.Instructions).slice(B.Begin, B.End - B.Begin);
  }
  void findBlocks();
  void link(unsigned From, unsigned To);
  unsigned headerOf(const Loop &L) const;
  void findLoops();
  void classifyLoops();
  void findStaggeredLoops();
  void countWorkAhead();
  void countLaterNests();
  bool isWaterfallOrSpin(const Loop &L) const;
  bool isConditionalBarrier(unsigned Index) const;

  const verify::FinalCode &Code;
  bool IsFragment;
  bool ClosesFragment = false;
  bool IsTooDeep = false;
  std::vector<Block> Blocks;
  std::vector<Loop> Loops;
};

} // namespace coexec

#endif // COEXEC_CODE_CONTROLFLOW_H
