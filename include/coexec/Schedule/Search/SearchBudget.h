//===- SearchBudget.h - How much work a search may do -----------*- C++ -*-===//
//
// A budget counts steps, never seconds, so that every machine makes the same
// code. One step is about the time that it takes to simulate one instruction.
//
// At the default effort, a region of 300 nodes that has a quarter of its
// function's work gets sqrt(0.25) * (300 + 150) * 12,000 steps.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_SEARCH_SEARCHBUDGET_H
#define COEXEC_SCHEDULE_SEARCH_SEARCHBUDGET_H

#include "coexec/Schedule/Heuristics.h"
#include <cstdint>
#include <limits>

namespace coexec {

enum class Effort : uint8_t { Fast, Default, Max };

class SearchBudget {
public:
  SearchBudget() : SearchBudget(Effort::Default) {}
  /// \p Share is the region's part of the work in its function, from 0 to 1.
  explicit SearchBudget(Effort Level, double Share = 1,
                        const Heuristics &Constants = DefaultHeuristics);

  /// The smaller budget for a region that we have already scheduled before
  /// register allocation, and that only needs adjusting to its result.
  [[nodiscard]] SearchBudget forRefinement() const;
  /// No more than is in proportion to LLVM's own time for so many
  /// \p Instructions. The highest effort has no such limit.
  [[nodiscard]] SearchBudget inProportionTo(double Instructions) const;
  /// \p Fraction of the steps.
  [[nodiscard]] SearchBudget part(double Fraction) const;

  uint64_t steps(unsigned NumNodes) const;
  /// How many policies each ordering is list-scheduled under.
  unsigned policies() const;
  /// How many of the best starting orders are annealed before one is chosen.
  unsigned finalists() const;

private:
  const Heuristics *Constants;
  Effort Level;
  double Scale;
  /// The most nodes' worth of steps that any region gets.
  double MaxNodes = std::numeric_limits<double>::max();
  unsigned StepsPerNode;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_SEARCH_SEARCHBUDGET_H
