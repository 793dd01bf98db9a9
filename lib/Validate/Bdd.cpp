//===- Bdd.cpp - Boolean functions in a canonical form --------------------===//

#include "coexec/Validate/Bdd.h"

using namespace llvm;

namespace coexec::validate {

Bdd Bdds::node(uint32_t Variable, Bdd IfSet, Bdd IfClear) {
  if (IfSet == IfClear)
    return IfSet;
  const auto [Entry, IsNew] =
      Numbers.try_emplace({Variable, IfSet, IfClear}, Nodes.size());
  if (IsNew)
    Nodes.push_back({Variable, IfSet, IfClear});
  return Entry->second;
}

Bdd Bdds::ifThenElse(Bdd If, Bdd Then, Bdd Else) {
  Then = Then == If ? True : Then;
  Else = Else == If ? False : Else;
  if (If == True || Then == Else)
    return Then;
  if (If == False)
    return Else;
  if ((Then == True && Else == False) || isExhausted())
    return If;
  if (const auto Known = Results.find({If, Then, Else}); Known != Results.end())
    return Known->second;
  const uint32_t Top = std::max(
      {Nodes[If].Variable, Nodes[Then].Variable, Nodes[Else].Variable});
  const auto Given = [&](Bdd Node::*Side) {
    const auto Of = [&](Bdd F) {
      return Nodes[F].Variable == Top ? Nodes[F].*Side : F;
    };
    return ifThenElse(Of(If), Of(Then), Of(Else));
  };
  const Bdd IfSet = Given(&Node::IfSet);
  const Bdd Result = node(Top, IfSet, Given(&Node::IfClear));
  return Results[{If, Then, Else}] = Result;
}

} // namespace coexec::validate
