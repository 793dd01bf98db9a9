//===- Orderings.cpp - The named scheduling strategies --------------------===//

#include "coexec/Schedule/List/Orderings.h"

namespace coexec {
namespace {

constexpr ListPolicy loadsEarly() {
  ListPolicy Policy;
  // About one memory latency, so that loads outrank all other ready work.
  Policy.MemoryLead = 256;
  return Policy;
}

constexpr ListPolicy loadsLate() {
  ListPolicy Policy;
  // Enough to cover an LDS read on CDNA, and little more. Empirical.
  Policy.Lookahead = 48;
  return Policy;
}

constexpr Ordering Orderings[] = {
    {"interleaved", SeedKind::Incoming, {}},
    {"matrix-bound", SeedKind::FewestLoads, {}},
    {"vector-bound", SeedKind::ChainByChain, {}},
    {"load-bound", SeedKind::LoadsFirst, loadsEarly()},
    {"register-bound", SeedKind::JustInTime, loadsLate()},
};

} // namespace

llvm::ArrayRef<Ordering> allOrderings() { return Orderings; }

} // namespace coexec
