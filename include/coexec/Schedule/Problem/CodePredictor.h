//===- CodePredictor.h - Predicts the final code of an order ----*- C++ -*-===//
//
// After scheduling, LLVM adds waits, hazard padding and bank switches, fuses
// pairs of vector instructions and splits packed ones. All of that takes issue
// cycles and depends on the order, so an order is scored on what it will
// become. On gfx950:
//
//   order                         prediction
//   v[0:3] = ds_read              ds_read
//   v[4:7] = ds_read              ds_read
//                                 s_waitcnt lgkmcnt(1)    for the first read
//   v[8:11] = mfma v[0:3], ...    mfma
//                                 s_nop 7                 8 wait states
//   v20 = add v8                  add
//
// The prediction only steers the search. LLVM still inserts the real waits and
// padding, so a mistake here cannot make wrong code.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H
#define COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H

#include "coexec/Model/Simulation/Steps.h"
#include "coexec/Schedule/Problem/DependenceGraph.h"

namespace coexec {

class CodePredictor {
public:
  explicit CodePredictor(const DependenceGraph &G);

  /// What LLVM would insert before a node, if it were appended next.
  struct Prerequisites {
    WaitCounts Waits;
    unsigned Padding = 0;   ///< Wait states.
    uint16_t Producers = 0; ///< As in Step, before the waits and padding.
  };
  Prerequisites prerequisites(NodeId N) const;

  /// Whether the last node could be one half of a dual issue.
  bool hasOpenPair() const { return OpenPair != NoNode; }
  /// Whether \p N would share an issue cycle with the previous node.
  bool wouldPair(NodeId N, const Prerequisites &Needed) const;
  /// Whether \p N would become two plain vector instructions.
  bool wouldSplit(NodeId N, const Prerequisites &Needed) const;

  /// Wait states so far; a hazard is over once they reach clearsAt().
  int waitStates() const { return WaitStates; }
  int clearsAt(const Delay &D) const {
    return Records[D.From].WaitStates + D.WaitStates;
  }

  /// Appends \p N and whatever LLVM would insert before it.
  void append(NodeId N);
  const StepList &steps() const { return Steps; }

  /// Forgets everything.
  void reset();
  /// Clears the steps, but remembers outstanding loads and open hazards.
  void startNextIteration();
  /// The final code of \p Nodes. For a loop it is that of the second iteration,
  /// which has the waits for the first. Valid until the next change.
  const StepList &predict(llvm::ArrayRef<NodeId> Nodes);

private:
  static constexpr NodeId NoNode = ~0U;
  /// Out of every hazard's reach, yet safe from overflow.
  static constexpr int LongAgo = -(1 << 20);

  /// The running counts just after a node was last appended.
  struct NodeRecord {
    int Steps = LongAgo;
    int WaitStates = LongAgo;
    int CounterValue = 0;        ///< Issued[] of its own counter.
    int SeenCounterValue = 0;    ///< The same of SeenIssued[].
    int AddressCounterValue = 0; ///< Issued[] of Counter::Address.
    /// In expert mode, Issued[] of VectorResults or VectorSources.
    int ExpertCounterValue = 0;
    int PipelineValue = 0; ///< InPipeline[] of its own unit.
  };

  int stepCount() const {
    return EarlierSteps + static_cast<int>(Steps.size());
  }
  void push(const Operation &Op, unsigned Producers = 0);
  void requireWait(const Delay &D, WaitCounts &Waits) const;
  void requireVectorResult(const Delay &D, WaitCounts &Waits) const;
  void countInExpertMode(const Operation &Op, NodeRecord &Own);
  void count(const Operation &Op, NodeRecord &Own);
  void appendWait(const WaitCounts &Waits, bool IsSeen = true);
  void appendParts(llvm::ArrayRef<Part> Parts, NodeRecord &Own);
  void appendPadding(unsigned States);
  void appendBankSwitch(const EncodedFields &Fields);

  const DependenceGraph &G;
  const Gpu &Target;
  StepList Steps;
  std::vector<NodeRecord> Records;
  int EarlierSteps = 0; ///< Those of previous iterations.
  int WaitStates = 0;
  /// For each counter, the operations issued, and those that a wait has since
  /// shown to be complete.
  std::array<int, NumCounters> Issued{};
  std::array<int, NumCounters> Retired{};
  /// The same as LLVM knows them, without what is in assembly. They are kept
  /// only if the region has any.
  std::array<int, NumCounters> SeenIssued{};
  std::array<int, NumCounters> SeenRetired{};
  bool HasAssembly = false;
  /// If some loads run a trip early, one trip's worth is in flight at the
  /// start.
  int LoadsInTrip = 0;
  /// Issued[] of the LDS counter at the last scalar load that shares it. That
  /// load returns out of order, so LLVM waits for zero while it is outstanding.
  int LastScalarLoad = 0;
  /// In expert mode, the instructions issued to each unit, and a bit for each
  /// unit that may still be running one.
  std::array<int, NumUnits> InPipeline{};
  unsigned RunningUnits = 0;
  /// What LLVM reckons is left of the last MFMA, under which it splits packed
  /// math.
  int SplitCyclesLeft = 0;
  NodeId OpenPair = NoNode;
  bool SwitchesBanks = false; ///< The region uses VGPRs beyond the first bank.
  /// The bank selected for each operand field; negative if any will do.
  std::array<int8_t, 4> Banks{};
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_CODEPREDICTOR_H
