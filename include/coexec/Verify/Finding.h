//===- Finding.h - What a rule of the verifier objects to -------*- C++ -*-===//

#ifndef COEXEC_VERIFY_FINDING_H
#define COEXEC_VERIFY_FINDING_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace coexec {
struct Gpu;
} // namespace coexec

namespace coexec::verify {

enum class Rule : uint8_t {
  Wait,
  Hazard,
  MatrixHazard,
  Replay,
  Bank,
  Reuse,
  Synchronisation,
  Mask,
  Operand,
};

/// The rule's name in reports, which never changes.
llvm::StringRef nameOf(Rule R);

/// Only Wrong is a violation. Reports call the others notes.
enum class Severity : uint8_t {
  /// Right or wrong by something that the code does not show.
  Unknown,
  /// Closer than LLVM would pad, but not known to be wrong.
  Close,
  /// Wrong on gfx1250's A0 stepping, which the target name may or may not mean.
  FirstStepping,
  Wrong,
};

/// The severity of what is wrong only on gfx1250's A0 stepping.
Severity onFirstStepping(const Gpu &G);

struct Finding {
  Rule Broken = Rule::Wait;
  Severity Is = Severity::Wrong;
  unsigned Index = 0;            ///< Of the instruction that is affected.
  std::optional<unsigned> Cause; ///< The earlier one that opened the danger.
  /// Completes a sentence that starts with the affected instruction. "{0}"
  /// stands for the cause.
  std::string What;
  unsigned MissingWaitStates = 0;

  /// \p Quote names an instruction for the reader.
  std::string describe(llvm::function_ref<std::string(unsigned)> Quote) const;
};

/// A finding for two instructions that lack \p Missing wait states. \p Why may
/// go on from the earlier one, as in "which writes M0".
Finding tooClose(Rule Broken, Severity Is, unsigned Index, unsigned Cause,
                 unsigned Missing, llvm::StringRef Why);

/// Keeps the worst finding of each rule at each instruction.
class Findings {
public:
  void add(Finding New);
  /// In layout order.
  std::vector<Finding> take();

private:
  std::map<std::pair<unsigned, Rule>, Finding> Worst;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_FINDING_H
