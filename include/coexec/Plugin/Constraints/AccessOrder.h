//===- AccessOrder.h - Accesses in the author's order -----------*- C++ -*-===//
//
// LLVM's schedulers swap two accesses if one lane's addresses differ, though
// another lane's may meet. A kernel can then be right by luck, where the
// post-RA scheduler undoes what the pre-RA one did:
//
//   source               after stock's pre-RA scheduler
//   tile[t] = x          y = tile[t + 1]
//   y = tile[t + 1]      tile[t] = x
//
// So a plan that changes the order before allocation starts by putting such
// pairs back. Any other plan has to end with the order that stock's code has.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_PLUGIN_CONSTRAINTS_ACCESSORDER_H
#define COEXEC_PLUGIN_CONSTRAINTS_ACCESSORDER_H

#include "coexec/Check/Checker.h"
#include "coexec/Plugin/Lowering/RegionBuilder.h"

namespace coexec {

/// Moves as little as it can, and fails the compile if the checker objects. The
/// accesses must have been numbered before any scheduler ran. Returns whether
/// \p MF changed.
bool restoreSourceOrder(const RegionBuilder &Builder, const Checker &Judge,
                        llvm::MachineFunction &MF);

/// While it lives, LLVM's post-RA scheduler moves no access across a store,
/// since the stores do not say what they write.
class PinnedStores {
public:
  explicit PinnedStores(llvm::MachineFunction &MF);
  PinnedStores(const PinnedStores &) = delete;
  PinnedStores &operator=(const PinnedStores &) = delete;
  ~PinnedStores();

private:
  std::vector<std::pair<llvm::MachineInstr *,
                        llvm::SmallVector<llvm::MachineMemOperand *, 2>>>
      Hidden;
};

/// The position of each access in one compile's final code, by its number.
using AccessPlaces = llvm::DenseMap<unsigned, unsigned>;

AccessPlaces placesOfAccesses(const llvm::MachineFunction &MF);

/// In each block, accesses that may alias are in the order that \p Stock has.
std::optional<Violation> checkAccessOrder(const llvm::MachineFunction &MF,
                                          const AccessPlaces &Stock,
                                          llvm::AAResults &AA);

} // namespace coexec

#endif // COEXEC_PLUGIN_CONSTRAINTS_ACCESSORDER_H
