//===- Migration.h - Results of earlier releases ----------------*- C++ -*-===//
//
// A record never changes, so one is brought up to date in memory, each time
// that it is read for ranking. Dumps and merges copy it as it was written.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TUNE_STORE_MIGRATION_H
#define COEXEC_TUNE_STORE_MIGRATION_H

#include "coexec/Tune/Store/Records.h"

namespace coexec::tune {

/// Whether it lacks nothing that a new result of its kind would have.
bool isCurrent(const Result &R);

/// Gives each compile that has no verdict the one that its release drew from
/// its figures and those of stock's, which comes before it.
void migrate(llvm::MutableArrayRef<Result> Results);

} // namespace coexec::tune

#endif // COEXEC_TUNE_STORE_MIGRATION_H
