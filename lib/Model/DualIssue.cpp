//===- DualIssue.cpp - Which vector instructions form a VOPD pair ---------===//

#include "coexec/Model/DualIssue.h"

namespace coexec {

bool canIssueTogether(const Gpu &G, const Instruction &A,
                      const Instruction &B) {
  if (!(A.Op.has(DualFirst) && B.Op.has(DualSecond)) &&
      !(B.Op.has(DualFirst) && A.Op.has(DualSecond)))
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
