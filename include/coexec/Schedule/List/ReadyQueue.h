//===- ReadyQueue.h - Nodes that wait for one unit --------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_LIST_READYQUEUE_H
#define COEXEC_SCHEDULE_LIST_READYQUEUE_H

#include "coexec/Model/Simulation/Simd.h"
#include "coexec/Schedule/Problem/Region.h"
#include "llvm/ADT/STLExtras.h"

namespace coexec {

/// Holds nodes whose predecessors have all issued. One is pending while it
/// would stall on an operand or a hazard, and available after that.
class ReadyQueue {
public:
  struct Entry {
    NodeId Node = 0;
    Cycle Deadline = 0;
    Cycle OperandsAt = 0;   ///< When its last operand is ready.
    int HazardsClearAt = 0; ///< In wait states.
  };

  /// Both are in order of deadline.
  llvm::ArrayRef<Entry> available() const { return Available; }
  llvm::ArrayRef<Entry> pending() const { return Pending; }
  bool empty() const { return Available.empty() && Pending.empty(); }

  void add(const Entry &E) { insert(Pending, E); }

  /// Moves the nodes that would no longer stall from pending to available.
  void advance(Cycle Now, int WaitStates) {
    llvm::erase_if(Pending, [&](const Entry &E) {
      const bool Ready = E.OperandsAt <= Now && E.HazardsClearAt <= WaitStates;
      if (Ready)
        insert(Available, E);
      return Ready;
    });
  }

  void remove(NodeId Node) {
    for (std::vector<Entry> *List : {&Available, &Pending}) {
      const auto Found =
          llvm::find_if(*List, [&](const Entry &E) { return E.Node == Node; });
      if (Found != List->end()) {
        List->erase(Found);
        return;
      }
    }
  }

private:
  static void insert(std::vector<Entry> &List, const Entry &E) {
    List.insert(llvm::upper_bound(List, E,
                                  [](const Entry &A, const Entry &B) {
                                    return std::tie(A.Deadline, A.Node) <
                                           std::tie(B.Deadline, B.Node);
                                  }),
                E);
  }

  std::vector<Entry> Available;
  std::vector<Entry> Pending;
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_LIST_READYQUEUE_H
