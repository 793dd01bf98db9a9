//===- CodePredictor.h - Predicts the final code of an order ----*- C++ -*-===//
//
// After scheduling, LLVM adds waits, hazard padding and bank switches, pairs
// vector instructions and splits packed ones. All of that takes issue cycles
// and depends on the order, so an order is scored on what it will become.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H
#define COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H

#include "coexec/Model/Steps.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

class CodePredictor {
public:
  explicit CodePredictor(const DependenceGraph &G);

  /// What has to come ahead of a node if it is next.
  struct Needs {
    WaitCounts Waits;
    unsigned Padding = 0;
    uint16_t Producers = 0; ///< As in Step, before the waits and padding.
  };
  Needs needs(NodeId N) const;

  bool hasOpenPair() const { return OpenPair != NoNode; }
  /// Whether \p N would share an issue cycle with the previous node.
  bool pairs(NodeId N, const Needs &Ahead) const;
  /// Whether \p N would become two plain vector instructions.
  bool splits(NodeId N, const Needs &Ahead) const;

  /// Wait states so far; a hazard is over once they reach clearsAt().
  int waitStates() const { return WaitStates; }
  int clearsAt(const Delay &D) const {
    return Records[D.From].WaitStates + D.WaitStates;
  }

  void append(NodeId N);
  const StepList &program() const { return Steps; }

  /// Forgets everything.
  void reset();
  /// Starts the next iteration of a loop, with an empty program.
  void wrapAround();
  /// The program of \p Nodes, in steady state if the region is a loop.
  const StepList &expand(llvm::ArrayRef<NodeId> Nodes);

private:
  static constexpr NodeId NoNode = ~0U;
  static constexpr int LongAgo = -(1 << 20);

  /// The running counts just after a node was last appended.
  struct Record {
    int Steps = LongAgo;
    int WaitStates = LongAgo;
    int Counted = 0;
    int Addresses = 0;
  };

  int stepCount() const {
    return EarlierSteps + static_cast<int>(Steps.size());
  }
  void push(const Operation &Op, unsigned Producers = 0);
  void appendWait(const WaitCounts &Waits);
  void appendPadding(unsigned States);
  void appendBankSwitch(const EncodedFields &Fields);

  const DependenceGraph &G;
  const Gpu &Target;
  StepList Steps;
  std::vector<Record> Records;
  int EarlierSteps = 0;
  int WaitStates = 0;
  std::array<int, NumCounters> Issued{};
  std::array<int, NumCounters> Retired{};
  /// While it is outstanding, its counter can only be waited down to zero.
  int LastScalarLoad = 0;
  int ShadowLeft = 0; ///< Cycles within which LLVM still splits packed math.
  NodeId OpenPair = NoNode;
  bool SwitchesBanks = false;
  std::array<int8_t, 4> Banks{}; ///< Negative: free to choose.
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H
