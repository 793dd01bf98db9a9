//===- DualIssue.cpp - Which vector instructions form a VOPD pair ---------===//

#include "coexec/Model/DualIssue.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {

bool isFaultyPair(const Gpu &G, const Instruction &First,
                  const Instruction &Second) {
  bool SharesSource = false;
  for (unsigned F = 0; F < EncodedFields::Destination; ++F) {
    const int X = First.Fields.Vgprs[F];
    const int Y = Second.Fields.Vgprs[F];
    if (X < 0 || Y < 0)
      continue;
    if (G.HasDualIssueParityFault && F != EncodedFields::Source2 &&
        X % 2 == Y % 2)
      return true;
    SharesSource |= X == Y;
  }
  if (!G.HasLongDualIssue)
    return false;
  // A pair with f64 reads beyond the wave's last VGPR. Keeping every such pair
  // apart costs little, since f64 takes many cycles anyway.
  if (First.is(OpcodeTrait::Double) || Second.is(OpcodeTrait::Double))
    return true;
  // A shared source takes two cycles, and LLVM may put the later one first.
  const int Result = Second.Fields.Vgprs[EncodedFields::Destination];
  return SharesSource && Result >= 0 &&
         is_contained(drop_end(First.Fields.Vgprs), Result);
}

bool canIssueTogether(const Gpu &G, const Instruction &A,
                      const Instruction &B) {
  if (!(A.Op.has(DualFirst) && B.Op.has(DualSecond)) &&
      !(B.Op.has(DualFirst) && A.Op.has(DualSecond)))
    return false;
  if (isFaultyPair(G, A, B))
    return false;
  const bool HasLiteral = A.Fields.HasLiteral || B.Fields.HasLiteral;
  // The short encoding needs one even and one odd destination. The long one
  // takes any two, but has no room for a literal.
  const bool Long = G.HasLongDualIssue && !HasLiteral;
  for (unsigned F = 0; F < A.Fields.Vgprs.size(); ++F) {
    const int X = A.Fields.Vgprs[F];
    const int Y = B.Fields.Vgprs[F];
    if (X < 0 || Y < 0)
      continue;
    // One s_set_vgpr_msb selects the bank of this field for both halves.
    if (X / EncodedFields::BankSize != Y / EncodedFields::BankSize)
      return false;
    if (F == EncodedFields::Destination) {
      if (X == Y || (!Long && X % 2 == Y % 2))
        return false;
      continue;
    }
    const int Ports = F == EncodedFields::Source2 && !Long ? 2 : 4;
    const bool SharesRead = X == Y && G.DualIssueSharesReads;
    if (X % Ports == Y % Ports && !SharesRead)
      return false;
  }
  return true;
}

} // namespace coexec
