//===- Orderings.cpp - The ways to order an ML loop that compete ----------===//

#include "coexec/Schedule/Orderings.h"

namespace coexec {
namespace {

constexpr Policy loadsEarly() {
  Policy Rules;
  Rules.MemoryLead = 256;
  return Rules;
}

constexpr Policy loadsLate() {
  Policy Rules;
  Rules.Lookahead = 48;
  return Rules;
}

constexpr Ordering Orderings[] = {
    {"interleaved", Outline::Incoming, {}},
    {"matrix-bound", Outline::FewestLoads, {}},
    {"vector-bound", Outline::ChainByChain, {}},
    {"load-bound", Outline::LoadsFirst, loadsEarly()},
    {"register-bound", Outline::JustInTime, loadsLate()},
};

} // namespace

llvm::ArrayRef<Ordering> allOrderings() { return Orderings; }

} // namespace coexec
