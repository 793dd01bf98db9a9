//===- Signatures.h - Numbers the operations, and evaluates some *- C++ -*-===//

#ifndef COEXEC_VALIDATE_SIGNATURES_H
#define COEXEC_VALIDATE_SIGNATURES_H

#include "coexec/Validate/Program.h"
#include "coexec/Validate/Terms.h"
#include "llvm/ADT/StringMap.h"

namespace coexec::validate {

class Signatures {
public:
  explicit Signatures(const Terms &T) : T(T) {}

  /// The same for the same operation in any program.
  uint32_t tagOf(const Instruction &I);
  /// Empty unless \p V follows from constants by scalar arithmetic. Only the
  /// branch of a loop that has been unrolled needs this.
  std::optional<uint32_t> evaluate(Value V, unsigned Depth = 0);

private:
  std::optional<uint32_t> evaluateAnew(Value V, unsigned Depth);

  const Terms &T;
  llvm::StringMap<uint32_t> Tags;
  std::vector<verify::Function> Functions; ///< By tag.
  llvm::DenseMap<uint32_t, std::optional<uint32_t>> Evaluated;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_SIGNATURES_H
