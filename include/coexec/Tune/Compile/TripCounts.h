//===- TripCounts.h - The trips that recorded arguments give ----*- C++ -*-===//
//
// A copy of the kernel gets each launch's arguments as constants. Scalar
// evolution then counts the trips of the matrix loops that had no constant
// count before. For example, launches with K = 512 and K = 4096 give
//
//   for (int I = 0; I < K; I += 64)        8-64
//
// A count that depends on memory, or on the workgroup, stays unknown.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_COMPILE_TRIPCOUNTS_H
#define COEXEC_TUNE_COMPILE_TRIPCOUNTS_H

#include "coexec/Tune/Input/KernelChoice.h"

namespace llvm {
class Function;
} // namespace llvm

namespace coexec::tune {

/// As `coexec-trips` takes them. That setting speaks for all of a kernel's
/// loops, so the result is empty if any count is unknown.
std::string findTrips(llvm::Function &Kernel,
                      const std::set<ArgumentValues> &Launches);

} // namespace coexec::tune

#endif // COEXEC_TUNE_COMPILE_TRIPCOUNTS_H
