//===- Bdd.h - Boolean functions in a canonical form -----------*- C++ -*-===//
//
// Reduced ordered binary decision diagrams (Bryant, 1986). Two are the same
// function only if they have the same number.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_BDD_H
#define COEXEC_VALIDATE_BDD_H

#include "llvm/ADT/DenseMap.h"
#include <vector>

namespace coexec::validate {

using Bdd = uint32_t;

class Bdds {
public:
  static constexpr Bdd False = 0;
  static constexpr Bdd True = 1;

  /// Variables with higher numbers are tested first. 0 is not one.
  Bdd variable(uint32_t Number) { return node(Number, True, False); }
  /// Once isExhausted(), its results mean nothing.
  Bdd ifThenElse(Bdd If, Bdd Then, Bdd Else);
  Bdd both(Bdd A, Bdd B) { return ifThenElse(A, B, False); }
  Bdd without(Bdd A, Bdd B) { return ifThenElse(B, False, A); }
  bool implies(Bdd A, Bdd B) { return without(A, B) == False; }

  bool isExhausted() const { return Results.size() > MaxResults; }

private:
  static constexpr size_t MaxResults = 1 << 22;
  using Triple = std::tuple<uint32_t, uint32_t, uint32_t>;
  struct Node {
    uint32_t Variable;
    Bdd IfSet, IfClear;
  };

  Bdd node(uint32_t Variable, Bdd IfSet, Bdd IfClear);

  std::vector<Node> Nodes{{0, False, False}, {0, True, True}};
  llvm::DenseMap<Triple, Bdd> Numbers;
  llvm::DenseMap<Triple, Bdd> Results;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_BDD_H
