//===- Lifetimes.h - The cells that matter at each decision ----*- C++ -*-===//
//
// A state that had every cell would make the proof quadratic in a function with
// many loops. So it leaves out those that no earlier block names, and those
// that no later one does, with each nest of loops counting as one block.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_LIFETIMES_H
#define COEXEC_VALIDATE_LIFETIMES_H

#include "coexec/Validate/Program.h"

namespace coexec::validate {

class Lifetimes {
public:
  explicit Lifetimes(const Program &Code);

  struct Kept {
    std::vector<Cell> Scalars; ///< Those of EXEC come first.
    std::vector<Cell> Vectors;
  };

  /// Any other cell is undefined at the end of the block, or is never read
  /// again.
  const Kept &after(const Block &B) const {
    return Stages[StageOfRank[B.Rank]];
  }

private:
  /// Control only ever passes from one stage to a later one.
  std::vector<unsigned> StageOfRank;
  std::vector<Kept> Stages;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_LIFETIMES_H
