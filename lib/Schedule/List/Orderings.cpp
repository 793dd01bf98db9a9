//===- Orderings.cpp - The ways to order an ML loop that compete ----------===//

#include "coexec/Schedule/List/Orderings.h"

namespace coexec {
namespace {

constexpr ListPolicy loadsEarly() {
  ListPolicy Rules;
  Rules.MemoryLead = 256;
  return Rules;
}

constexpr ListPolicy loadsLate() {
  ListPolicy Rules;
  Rules.Lookahead = 48;
  return Rules;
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
