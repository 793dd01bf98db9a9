//===- ScalarValues.h - The constants in a wave's scalar registers --*- C++
//-*-===//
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
// Only timing depends on this. EXEC is taken to have every lane set.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_CODE_SCALARVALUES_H
#define COEXEC_CODE_SCALARVALUES_H

#include "coexec/Verify/FinalCode.h"
#include "llvm/ADT/DenseMap.h"

namespace coexec {

class ScalarValues {
public:
  explicit ScalarValues(const Gpu &G) : IsWave32(G.WaveSize == 32) {}

  void execute(const verify::FinalInstruction &I);

  /// Empty if the condition of \p Branch is not known.
  std::optional<bool> isTaken(const verify::FinalInstruction &Branch) const;

private:
  using Value = std::optional<int64_t>;

  Value read(verify::Registers Regs) const;
  void write(verify::Registers Regs, Value New);
  std::array<Value, 2> sourcesOf(const verify::FinalInstruction &I) const;

  llvm::SmallDenseMap<unsigned, int32_t, 16> Known; ///< By register.
  std::optional<bool> Scc;
  bool IsWave32 = false;
};

} // namespace coexec

#endif // COEXEC_CODE_SCALARVALUES_H
