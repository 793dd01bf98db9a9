//===- Dependences.h - Register dependences ---------------------*- C++ -*-===//
//
// Finds the true, anti and output dependences between instructions, for each
// 32-bit register on its own. In a loop it also finds those that cross the back
// edge:
//
//   0: v1 = add v0, v0      0 -> 1  ReadsResult (v1), OverwritesSource (v0)
//   1: v0 = mul v1, v1      1 -> 0  ReadsResult (v0), Carried
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_MODEL_DEPENDENCES_H
#define COEXEC_MODEL_DEPENDENCES_H

#include "coexec/Model/Instruction.h"
#include "llvm/ADT/ArrayRef.h"
#include <vector>

namespace coexec {

/// All the reasons why instruction To must follow instruction From.
struct Dependence {
  uint32_t From = 0;
  uint32_t To = 0;
  bool ReadsResult = false;      ///< Read after write.
  bool OverwritesResult = false; ///< Write after write.
  bool OverwritesSource = false; ///< Write after read.
  bool Carried = false;          ///< From ran in the previous iteration.
};

/// The register dependences of \p Code, sorted by Dependence::To. Two dead
/// definitions of a status register are not ordered against each other.
std::vector<Dependence> findDependences(llvm::ArrayRef<Instruction> Code,
                                        bool IsLoop);

} // namespace coexec

#endif // COEXEC_MODEL_DEPENDENCES_H
