//===- Variables.h - Values that outlive the next write ---------*- C++ -*-===//
//
// A register holds a value for one trip at most, until the next iteration
// writes it. There are two ways to read it later than that.
//
// A counter, a mask or an index is *relayed* through copies, which cost little:
//
//   k2 = k1; k1 = k; k = add k, 64; ...; compare k2
//
// A copy of a tile would cost much, and would wait for its load. So the tile
// gets a second register, and the kernel is unrolled twice to *alternate*:
//
//   b = load; use a; branch; a = load; use b; branch
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PIPELINE_VARIABLES_H
#define COEXEC_SCHEDULE_PIPELINE_VARIABLES_H

#include "coexec/Schedule/Pipeline/ModuloSchedule.h"

namespace coexec {

/// A virtual register that a loop writes.
struct Variable {
  /// A node that reads what all the writers of one iteration have left.
  struct Reader {
    NodeId Node = 0;
    bool IsCarried = false; ///< That iteration is the one before its own.
    bool FeedsLoad = false; ///< It is a load or a branch, or one depends on it.
  };

  RegisterRange Range;
  llvm::SmallVector<NodeId, 2> Writers = {};
  llvm::SmallVector<Reader, 2> Readers = {};
  /// The readers that lie between two writers.
  llvm::SmallVector<NodeId, 0> Between = {};
  bool IsLoaded = false;
  bool MayBeRelayed = false;
  /// Whether each iteration writes it afresh.
  bool MayAlternate = false;

  /// The trips of the kernel between the writers and \p Of.
  int distance(const Reader &Of, const Leads &Lead) const {
    return Lead[Writers.front()] - Lead[Of.Node] + (Of.IsCarried ? 1 : 0);
  }
};

/// A load into registers, from global memory, whose latency a lead can hide.
bool isLongLoad(const Instruction &I);

/// One for each of LoopShape::Variables.
std::vector<Variable> findVariables(const Region &Loop, const LoopShape &Shape);

/// The registers that the expander adds for one variable.
struct Renaming {
  unsigned Of = 0; ///< An index into LoopShape::Variables.
  bool Alternates = false;
  /// If it is relayed: the copies come just before this node.
  NodeId FirstWriter = 0;
  /// If it is relayed, readers and how many copies back each one reads. If it
  /// alternates, those that read the previous iteration's value, with a 1.
  std::vector<std::pair<NodeId, int>> Ages = {};
};

/// \p Alternating has indices into \p Variables.
std::vector<Renaming> findRenamings(llvm::ArrayRef<Variable> Variables,
                                    const ModuloSchedule &Schedule,
                                    llvm::ArrayRef<unsigned> Alternating);

} // namespace coexec

#endif // COEXEC_SCHEDULE_PIPELINE_VARIABLES_H
