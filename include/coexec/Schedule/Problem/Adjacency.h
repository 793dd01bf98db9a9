//===- Adjacency.h - A list for each node, in one array ---------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_PROBLEM_ADJACENCY_H
#define COEXEC_SCHEDULE_PROBLEM_ADJACENCY_H

#include "llvm/ADT/ArrayRef.h"
#include <numeric>
#include <vector>

namespace coexec {

/// An immutable list of T for each index, stored as compressed sparse rows so
/// that walking a graph touches little memory.
template <typename T> class Adjacency {
public:
  using Entries = std::vector<std::pair<uint32_t, T>>;

  Adjacency() = default;
  /// Each entry of \p Keyed is a list's index and an item to append to that
  /// list.
  Adjacency(size_t Lists, const Entries &Keyed)
      : Starts(Lists + 1), Items(Keyed.size()) {
    for (const auto &Entry : Keyed)
      ++Starts[Entry.first];
    std::partial_sum(Starts.begin(), Starts.end(), Starts.begin());
    for (const auto &[List, Item] : llvm::reverse(Keyed))
      Items[--Starts[List]] = Item;
  }

  llvm::ArrayRef<T> operator[](uint32_t List) const {
    return {Items.data() + Starts[List], Items.data() + Starts[List + 1]};
  }

private:
  std::vector<uint32_t> Starts;
  std::vector<T> Items;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_ADJACENCY_H
