//===- OrderSearch.h - The stages of a search -------------------*- C++ -*-===//
//
// A search collects starting orders, anneals the best of them, and decides
// whether the result is worth a change. Callers compose the stages that they
// need:
//
//   OrderSearch Search(R, Options);
//   Search.addIncomingOrder();             // scores 38
//   Search.addOrderings();                 // the best of five scores 32
//   ScoredOrder Best = Search.finish();    // 32 or less
//   Decision D = Search.decide(Best);      // 35 -> 29 modelled cycles
//
// To compare two problems, call improve() instead, which spends the same on
// each. To resume an earlier search, add its result instead of the orderings.
// All stages draw on the one budget.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_ORDERSEARCH_H
#define COEXEC_SCHEDULE_SEARCH_ORDERSEARCH_H

#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Schedule/Search/Annealer.h"
#include "coexec/Schedule/Search/Search.h"
#include "llvm/ADT/StringMap.h"

namespace coexec {

class OrderSearch {
public:
  /// \p R must outlive the search. If the options name an ordering,
  /// neither the others nor the incoming order are used as starts.
  OrderSearch(const Region &R, const SearchOptions &Options);
  OrderSearch(const OrderSearch &) = delete;
  OrderSearch &operator=(const OrderSearch &) = delete;

  void addIncomingOrder();
  /// Adds a legal order that came from the ordering called \p Name.
  void addOrder(const Order &Nodes, llvm::StringRef Name);
  /// List-schedules each ordering, for as long as the budget lasts.
  void addOrderings();

  /// Spends the rest of the budget on the best of the orders added.
  ScoredOrder improve();
  /// The same, but a loop's search ends early if it has stalled, and goes past
  /// the budget while it gains.
  ScoredOrder finish();

  /// Chooses \p Best if it is clearly better than the incoming order, and that
  /// otherwise. This simulates both at length, outside the budget.
  Decision decide(const ScoredOrder &Best);

private:
  uint64_t stepsLeft() const;
  int excessRegisters(const Order &Nodes) const;
  void addOrdering(const Ordering &O, const Order &Seed,
                   const Order &Reference);
  void keepBest(size_t Count);
  ScoredOrder &chooseStart();
  void traceResult(const ScoredOrder &Best);

  const Heuristics &Constants;
  SearchBudget Budget;
  llvm::StringRef OnlyOrdering;
  llvm::raw_ostream *Trace;
  DependenceGraph G;
  Liveness Live;
  Scorer Scores;
  ListScheduler Scheduler;
  Annealer Improver;
  Order Incoming;
  std::vector<ScoredOrder> Starts;
  /// The list scheduler's picks for each ordering. Only the winner's are
  /// printed.
  llvm::StringMap<std::string> PickTraces;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_ORDERSEARCH_H
