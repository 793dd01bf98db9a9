//===- Verifier.cpp - Is this final code safe to run? ---------------------===//

#include "coexec/Verify/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {

StringRef nameOf(Rule R) {
  constexpr StringRef Names[] = {
      "wait",  "hazard",          "matrix_hazard", "replay", "bank",
      "reuse", "synchronisation", "mask",          "operand"};
  return Names[static_cast<size_t>(R)];
}

std::string Finding::describe(function_ref<std::string(unsigned)> Quote) const {
  const auto [Before, After] = StringRef(What).split("{0}");
  return Quote(Index) + " " + Before.str() + (Cause ? Quote(*Cause) : "") +
         After.str();
}

Severity onFirstStepping(const Gpu &G) {
  return G.IsFirstStepping ? Severity::Wrong : Severity::FirstStepping;
}

Finding tooClose(Rule Broken, Severity Is, unsigned Index, unsigned Cause,
                 unsigned Missing, StringRef Why) {
  const StringRef States = Missing == 1 ? "wait state" : "wait states";
  std::string What = formatv(
      Is != Severity::Close ? "needs {0} more {1} after {{0}"
                            : "is {0} {1} closer than LLVM would pad to {{0}",
      Missing, States);
  if (!Why.empty())
    What += ", " + Why.str();
  return {Broken, Is, Index, Cause, What, Missing};
}

void Findings::add(Finding New) {
  const auto [Entry, IsNew] = Worst.try_emplace({New.Index, New.Broken}, New);
  Finding &Old = Entry->second;
  if (!IsNew && std::tie(New.Is, New.MissingWaitStates) >
                    std::tie(Old.Is, Old.MissingWaitStates))
    Old = std::move(New);
}

std::vector<Finding> Findings::take() {
  std::vector<Finding> All;
  for (Finding &F : make_second_range(Worst))
    All.push_back(std::move(F));
  Worst.clear();
  return All;
}

std::vector<Finding> verify(const FinalCode &Code) {
  Findings Found;
  for (const auto Check :
       {checkLoadResults, checkSoftwareInterlocks, checkMatrixHazards,
        checkHazards, checkOperandChoices, checkJoins, checkCopies,
        checkSgprReadHazards, checkBanks, checkOperandReuse})
    Check(Code, Found);
  return Found.take();
}

} // namespace coexec::verify
