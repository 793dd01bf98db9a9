//===- Effect.h - What must keep its order ---------------------*- C++ -*-===//

#ifndef COEXEC_VALIDATE_EFFECT_H
#define COEXEC_VALIDATE_EFFECT_H

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/CodeGen/MachineInstr.h"

namespace coexec::validate {

enum Memory : uint8_t { Lds = 1, Global = 2 }; ///< Scratch counts as global.

/// A memory operand, in a form that outlives its function.
struct Place {
  unsigned AddressSpace = 0;
  const llvm::Value *Pointer = nullptr;
  std::optional<int> Slot; ///< A frame index, in place of a pointer.
  int64_t Offset = 0;
  llvm::LocationSize Size = llvm::LocationSize::beforeOrAfterPointer();
  llvm::AAMDNodes Scopes;
  bool IsSpill = false;
};

/// What an instruction does besides writing registers.
struct Effect {
  uint8_t Reads = 0; ///< A set of Memory.
  uint8_t Writes = 0;
  /// The kinds of memory whose accesses may not cross it, as for a barrier.
  uint8_t Orders = 0;
  bool IsOpaque = false;  ///< No other effect may cross it.
  bool IsOrdered = false; ///< Atomic or volatile: no access may cross it.
  bool IsVolatileStatement = false;
  bool IsWait = false; ///< It only waits or skips, so one more does no harm.
  bool IsPlainGlobalLoad = false;
  bool NeedsLanes = false; ///< It does nothing while no lane is active.
  /// It is marked as a barrier that guards only LDS, or as a load of memory
  /// that does not change. checkIsolation() has confirmed the mark.
  bool IsIsolated = false;
  uint8_t Described = 0; ///< The kinds of memory that Places covers.
  llvm::SmallVector<Place, 1> Places = {};
};

/// Empty if \p MI only computes.
std::optional<Effect> effectOf(const llvm::MachineInstr &MI);

enum class Conflict : uint8_t {
  None,
  UnlessIsolated, ///< Unless one of the two is.
  Certain,
};

/// Whether two effects may change places. \p Aliases is null unless both are of
/// one trip, since alias analysis speaks of no more.
Conflict conflictOf(const Effect &A, const Effect &B,
                    llvm::BatchAAResults *Aliases);

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_EFFECT_H
