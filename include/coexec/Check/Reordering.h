//===- Reordering.h - The checker's rules, and what they look at -*- C++ -*-==//

#ifndef COEXEC_CHECK_REORDERING_H
#define COEXEC_CHECK_REORDERING_H

#include "llvm/CodeGen/MachineInstr.h"
#include <bitset>

namespace coexec {

using Instructions = llvm::ArrayRef<const llvm::MachineInstr *>;

struct Violation {
  const llvm::MachineInstr *Culprit = nullptr;
  std::string What; ///< Completes a sentence that starts with the culprit.

  std::string describe() const;
};

/// Two orders of the same instructions.
struct Reordering {
  Instructions Before;
  Instructions After;
  std::vector<unsigned> NewPosition; ///< Of each of Before.
};

/// The queues whose operations a wait can count.
enum class Queue : uint8_t { Loads, Stores, Lds, Async, Tensor };
using CountedQueues = std::bitset<5>;

/// Those on which some wait in \p MF lets operations remain.
CountedQueues findCountedQueues(const llvm::MachineFunction &MF);

llvm::StringRef opcodeOf(const llvm::MachineInstr &MI);
std::string quote(const llvm::MachineInstr &MI);

/// Every lane that is read has the same producer, and every lane ends up with
/// the same value.
std::optional<Violation> checkRegisters(const Reordering &R);

/// Accesses that may alias keep their order.
std::optional<Violation> checkMemory(const Reordering &R, llvm::AAResults &AA);

/// Nothing crosses a barrier, wait, hint or effect that it must not.
std::optional<Violation> checkSides(const Reordering &R, bool HintsBind);

/// Whether \p MI claims to order only LDS, so that global loads may cross it.
bool isLdsOnly(const llvm::MachineInstr &MI);

/// No such claim has a write to global memory before it, or after it without a
/// full barrier between.
std::optional<Violation> checkIsolation(const llvm::MachineFunction &MF);

/// Operations that a wait counts keep their order.
std::optional<Violation> checkCountedOrder(const Reordering &R,
                                           CountedQueues Counted);

/// Nothing that shares a register with matrix work in assembly closes in on it.
std::optional<Violation> checkAssemblyDistances(const Reordering &R);

} // namespace coexec

#endif // COEXEC_CHECK_REORDERING_H
