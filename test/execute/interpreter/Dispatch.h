//===- Dispatch.h - Runs one workgroup of a kernel --------------*- C++ -*-===//
//
// Waves run one at a time, from barrier to barrier, in an order that a seed
// picks anew for each barrier. So even a kernel with races has one result for
// each seed, however the instructions between its barriers are scheduled.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_EXECUTE_DISPATCH_H
#define COEXEC_TEST_EXECUTE_DISPATCH_H

#include "Program.h"

namespace coexec::execute {

struct Dispatch {
  std::vector<uint8_t> Arguments; ///< Without the hidden ones.
  /// All the global memory there is. It comes before the program's image,
  /// so a loader can give that writable variables.
  llvm::MutableArrayRef<Region> Buffers;
  std::array<unsigned, 3> Groups = {1, 1, 1}; ///< The whole ones of the grid.
  std::array<unsigned, 3> Block = {1, 1, 1};  ///< The work-items of each.
  std::array<unsigned, 3> Remainder = {};     ///< Of a last, smaller one.
  unsigned DynamicLds = 0;
  uint64_t Seed = 0;
  uint64_t Limit = UINT64_MAX; ///< Of instructions, in all waves together.
  bool ListsAccesses = false;  ///< On standard error.
};

Outcome runWorkgroup(Program &P, const Dispatch &D, std::array<unsigned, 3> Id);

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_DISPATCH_H
