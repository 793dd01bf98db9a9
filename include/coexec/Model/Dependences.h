//===- Dependences.h - Who waits for whose registers ------------*- C++ -*-===//

#ifndef COEXEC_MODEL_DEPENDENCES_H
#define COEXEC_MODEL_DEPENDENCES_H

#include "coexec/Model/Instruction.h"
#include "llvm/ADT/ArrayRef.h"
#include <vector>

namespace coexec {

struct Dependence {
  uint32_t From = 0;
  uint32_t To = 0;
  bool ReadsResult = false;
  bool OverwritesResult = false;
  bool OverwritesSource = false;
  bool Carried = false; ///< From ran in the previous iteration.
};

/// The register dependences of \p Code, sorted by consumer. Two writes of a
/// status register that nothing reads are not ordered against each other.
std::vector<Dependence> findDependences(llvm::ArrayRef<Instruction> Code,
                                        bool IsLoop);

/// One past the highest register number in \p Code.
uint32_t registerLimit(llvm::ArrayRef<Instruction> Code);

} // namespace coexec

#endif // COEXEC_MODEL_DEPENDENCES_H
