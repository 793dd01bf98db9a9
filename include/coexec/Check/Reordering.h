//===- Reordering.h - The checker's rules, and what they look at -*- C++ -*-==//

#ifndef COEXEC_CHECK_REORDERING_H
#define COEXEC_CHECK_REORDERING_H

#include "coexec/Verify/Opcodes.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/CodeGen/MachineInstr.h"
#include <bitset>

namespace coexec {

using Instructions = llvm::ArrayRef<const llvm::MachineInstr *>;

struct Violation {
  const llvm::MachineInstr *Culprit = nullptr;
  std::string What; ///< Completes a sentence that starts with the culprit.

  std::string describe() const;
};

/// Where iterations begin among a loop's instructions. Alias analysis speaks
/// only of accesses within one iteration.
struct IterationBoundary {
  size_t Period = 0; ///< The instructions of each; 0 if there is only one.
  bool IsKnown = true;

  bool mayLieBetween(size_t A, size_t B) const {
    return !IsKnown || (Period != 0 && A / Period != B / Period);
  }
};

/// Two orders of the same instructions.
struct Reordering {
  Instructions Before;
  Instructions After;
  std::vector<unsigned> NewPosition; ///< Of each of Before.
};

using CountedQueues = std::bitset<verify::NumHardwareCounters>;

/// The counters on which some wait in \p MF lets operations remain.
CountedQueues findCountedQueues(const llvm::MachineFunction &MF);

const verify::OpcodeMeaning &meaningOf(const llvm::MachineInstr &MI);

/// One instruction that the hardware runs for a MachineInstr.
struct Action {
  const verify::OpcodeMeaning *Opcode = nullptr;
  bool Loads = false;
  bool Stores = false;
  bool HasResult = false;
  uint64_t Immediate = 0; ///< The last one.
};

/// The instruction itself, or those of a statement, which has none if opaque.
llvm::SmallVector<Action, 1> actionsOf(const llvm::MachineInstr &MI);
bool isOpaqueAssembly(const llvm::MachineInstr &MI);

std::string quote(const llvm::MachineInstr &MI);

/// Every lane that is read has the same producer, and every lane ends up with
/// the same value. Without \p HasLiveOuts, the final values of unreserved
/// physical registers may differ. \p Renamed are not judged.
std::optional<Violation>
checkRegisters(const Reordering &R, bool HasLiveOuts,
               llvm::ArrayRef<llvm::Register> Renamed = {});

/// Accesses that may alias keep their order.
std::optional<Violation> checkMemory(const Reordering &R, llvm::AAResults &AA,
                                     IterationBoundary Boundary);

/// Whether no lane of \p A can touch what any lane of \p B does, in LDS or else
/// in all other memory.
bool touchSeparateObjects(const llvm::MachineInstr &A,
                          const llvm::MachineInstr &B, bool InLds,
                          llvm::BatchAAResults &AA);

bool isAtomicOrVolatile(const llvm::MachineInstr &MI);

/// Which of the author's hints a plan ignores.
enum class Overruled : uint8_t {
  Nothing,
  /// sched_group_barrier, iglp_opt and nounroll, which are only about speed.
  SpeedHints,
  AllHints, ///< And sched_barrier, which may guard correctness.
};

/// Nothing crosses a barrier, wait, hint or effect that it must not. The first
/// \p Repeated instructions are of trips that another is known to follow.
std::optional<Violation> checkCrossings(const Reordering &R, Overruled Hints,
                                        size_t Repeated = 0);

/// Whether \p MI claims to order only LDS, so that global loads may cross it.
bool isLdsOnly(const llvm::MachineInstr &MI);
bool isLdsOnlyUntilLastTrip(const llvm::MachineInstr &MI);

/// Whether the load \p MI claims that its memory does not change, so that it
/// may cross any barrier or store.
bool isConstantLoad(const llvm::MachineInstr &MI);

/// Whether \p MI claims to be a scalar load in place of a vector load, or to
/// read the address of one, which is the same in all lanes.
bool isUniform(const llvm::MachineInstr &MI);

/// What a transformation is about to mark.
struct IsolationClaims {
  llvm::DenseSet<const llvm::MachineInstr *> LdsOnly{};
  llvm::DenseSet<const llvm::MachineInstr *> ConstantLoads{};
  llvm::DenseSet<const llvm::MachineInstr *> ScalarLoads{};
};

/// A full barrier parts each claimed barrier from every write to global memory.
/// Each constant load reads a read-only argument, in a kernel that does not
/// communicate. No write precedes a scalar load.
std::optional<Violation> checkIsolation(const llvm::MachineFunction &MF,
                                        const IsolationClaims &Claims);

/// Operations that a wait counts keep their order.
std::optional<Violation> checkCountedOrder(const Reordering &R,
                                           CountedQueues Counted);

/// Nothing that shares a register with matrix work in opaque assembly closes in
/// on it.
std::optional<Violation> checkAssemblyDistances(const Reordering &R);

} // namespace coexec

#endif // COEXEC_CHECK_REORDERING_H
