//===- Operations.h - What arithmetic computes in one lane ------*- C++ -*-===//
//
// Integer operations, comparisons and conversions from and to integers are
// real. Other floating-point operations are hashes of their inputs, which lose
// no difference to rounding or overflow. Forms that LLVM may exchange late,
// such as a subtraction and the addition of a negated source, share a hash.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_EXECUTE_OPERATIONS_H
#define COEXEC_TEST_EXECUTE_OPERATIONS_H

#include "Machine.h"

namespace coexec::execute {

/// The sources, without their sign extended, and the operation's parameter.
struct Inputs {
  uint64_t A, B, C, D, K;
};

struct Operation {
  /// What a scalar operation does to SCC.
  enum Flags { KeepsScc, SccIfNonZero, SccFromBit32 };

  bool isFloat() const { return Types.find_first_of("bhfd") != Types.npos; }

  /// A hash also depends on how MODE rounds and treats denormals.
  uint64_t parameterUnder(uint32_t Mode) const {
    return Parameter + (IsHash ? Mode & 0xff : 0);
  }

  std::string Types; ///< Of the result, and then of each source.
  uint64_t (*Compute)(Inputs) = nullptr;
  Flags Flag = KeepsScc;
  uint64_t Parameter = 0;
  bool IsHash = false; ///< Its parameter is a salt.
};

/// A scalar operation gets SCC as its input D. A vector operation with a carry
/// has that in bit 32.
std::optional<Operation> findOperation(llvm::StringRef Name);

/// Takes the end of a name, such as "lt_i32".
std::optional<Operation> findComparison(llvm::StringRef Relation);

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_OPERATIONS_H
