//===- Violations.cpp - Which of two builds is less wrong -----------------===//

#include "coexec/Judge/Violations.h"
#include "coexec/Code/Kernel.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include <set>

using namespace llvm;

namespace coexec {

std::vector<VerifierViolation> findViolations(const Kernel &K) {
  std::vector<VerifierViolation> All;
  StringSet<> Seen;
  for (const verify::Finding &F : verify::verify(K.Final)) {
    if (F.Is != verify::Severity::Wrong)
      continue;
    std::string Text = F.describe(
        [&](unsigned Index) { return "'" + K.Lines[Index].Text + "'"; });
    if (Seen.insert(Text).second)
      All.push_back({join_items(' ', nameOf(F.Broken), K.Final[F.Index].Opcode,
                                K.Final[F.Cause.value_or(F.Index)].Opcode),
                     F.MissingWaitStates, std::move(Text)});
  }
  return All;
}

const VerifierViolation *findAdded(ArrayRef<VerifierViolation> Ours,
                                   ArrayRef<VerifierViolation> Theirs) {
  std::multiset<std::pair<StringRef, uint64_t>> Unpaired;
  for (const VerifierViolation &V : Theirs)
    Unpaired.emplace(V.Kind, V.MissingWaitStates);
  for (const VerifierViolation &V : Ours) {
    const auto Partner = Unpaired.lower_bound({V.Kind, V.MissingWaitStates});
    if (Partner == Unpaired.end() || Partner->first != V.Kind)
      return &V;
    Unpaired.erase(Partner);
  }
  return nullptr;
}

const VerifierViolation *findMended(ArrayRef<VerifierViolation> Ours,
                                    ArrayRef<VerifierViolation> Theirs) {
  StringSet<> Left;
  for (const VerifierViolation &V : Ours)
    Left.insert(V.Kind);
  for (const VerifierViolation &V : Theirs)
    if (!Left.contains(V.Kind))
      return &V;
  return nullptr;
}

} // namespace coexec
