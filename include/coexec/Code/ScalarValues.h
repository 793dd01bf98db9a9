//===- ScalarValues.h - The constants in scalar registers -------*- C++ -*-===//
//
// Follows scalar instructions along a path, so that a branch on constants goes
// the way that it really will. That gives a loop its trip count where the code
// states one, and keeps the two branches of an if and its else consistent.
//
//   s_mov_b32 s0, 0        s0 = 0
//   s_add_i32 s0, s0, 16   s0 = 16
//   s_cmp_lt_i32 s0, 64    scc = 1
//   s_cbranch_scc1 loop    taken
//
// EXEC is taken to have every lane set.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_SCALARVALUES_H
#define COEXEC_CODE_SCALARVALUES_H

#include "coexec/Verify/FinalCode.h"

namespace coexec {

/// Empty if it is not known.
using ScalarValue = std::optional<int64_t>;

struct ScalarResult {
  ScalarValue Value = std::nullopt; ///< A register keeps as much as it holds.
  std::optional<bool> Scc = std::nullopt; ///< If the opcode writes SCC at all.
};

/// What \p Opcode makes of its first two sources, whatever registers hold them.
ScalarResult evaluateScalar(OpcodeRef Opcode, ScalarValue A, ScalarValue B,
                            std::optional<bool> Scc);

/// Empty if the condition of \p Branch is not known.
std::optional<bool> evaluateBranch(OpcodeRef Branch, std::optional<bool> Scc,
                                   ScalarValue Vcc);

/// The physical registers of final code.
class ScalarValues {
public:
  explicit ScalarValues(const Gpu &G) : IsWave32(G.WaveSize == 32) {}

  void execute(const verify::FinalInstruction &I);
  /// Goes on as if \p I had computed \p Result.
  void assume(const verify::FinalInstruction &I, const ScalarResult &Result);
  /// Makes whatever \p I writes unknown.
  void forget(const verify::FinalInstruction &I) { assume(I, {}); }
  void clear() { Known = {}; }

  /// Empty if the condition of \p Branch is not known.
  std::optional<bool> isTaken(const verify::FinalInstruction &Branch) const;

  ScalarValue read(verify::Registers Regs) const;

private:
  ScalarValue sourceOf(const verify::FinalInstruction &I,
                       unsigned Position) const;

  /// The SGPRs, VCC and M0, by their encoding.
  std::array<std::optional<int32_t>, 126> Known;
  std::optional<bool> Scc;
  bool IsWave32 = false;
};

} // namespace coexec

#endif // COEXEC_CODE_SCALARVALUES_H
