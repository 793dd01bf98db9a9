//===- CodePredictor.cpp - Predicts the final code of an order ------------===//

#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Model/DualIssue.h"
#include "coexec/Model/Hazards.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace coexec {

/// Those that vm_vsrc counts. While both may be reading, LLVM waits for zero.
static constexpr unsigned AccessUnits =
    1U << indexOf(Unit::Lds) | 1U << indexOf(Unit::Memory);

CodePredictor::CodePredictor(const DependenceGraph &G) : G(G), Target(G.gpu()) {
  SwitchesBanks = any_of(G.region().Code, [](const Instruction &I) {
    return *max_element(I.Fields.Vgprs) >= EncodedFields::BankSize;
  });
  HasAssembly = any_of(G.region().Code, [](const Instruction &I) {
    return I.Op.has(InAssembly);
  });
  if (!G.region().IsEarly.empty()) {
    reset();
    for (const NodeId N : G.incomingOrder())
      append(N);
    LoadsInTrip = Issued[indexOf(Counter::Load)];
  }
  reset();
}

void CodePredictor::reset() {
  Steps.clear();
  Records.assign(G.size(), {});
  EarlierSteps = WaitStates = LastScalarLoad = SplitCyclesLeft = 0;
  Issued = Retired = SeenIssued = SeenRetired = {};
  Issued[indexOf(Counter::Load)] = LoadsInTrip;
  InPipeline = {};
  RunningUnits = 0;
  OpenPair = NoNode;
  Banks = {};
}

void CodePredictor::startNextIteration() {
  EarlierSteps = stepCount();
  Steps.clear();
  OpenPair = NoNode;
  SplitCyclesLeft = 0;
  Banks = {};
}

const StepList &CodePredictor::predict(ArrayRef<NodeId> Nodes) {
  reset();
  if (G.region().IsLoop) {
    for (const NodeId N : Nodes)
      append(N);
    startNextIteration();
  }
  for (const NodeId N : Nodes)
    append(N);
  return Steps;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void
CodePredictor::requireWait(const Delay &D, WaitCounts &Waits) const {
  const NodeRecord &From = Records[D.From];
  const unsigned C = indexOf(D.Awaits);
  // LLVM waits for its own loads as if there were no assembly, and so too
  // long. The waits for loads in assembly are our repairs, which are exact.
  if (HasAssembly && !D.IsEarly && D.Awaits < Counter::Scalar &&
      !G.op(D.From).has(InAssembly)) {
    if (From.SeenCounterValue > SeenRetired[C])
      Waits.require(D.Awaits,
                    D.Awaits == Counter::Lds && LastScalarLoad > Retired[C]
                        ? 0
                        : SeenIssued[C] - From.SeenCounterValue);
    return;
  }
  const int Issue = From.CounterValue - (D.IsEarly ? LoadsInTrip : 0);
  const int Awaited = D.Awaits == Counter::Address ? From.AddressCounterValue
                      : D.Awaits == Counter::VectorSources
                          ? From.ExpertCounterValue
                          : Issue;
  // A load that has returned has also finished with its sources.
  const Counter Own = G.op(D.From).Counts;
  if (Awaited <= Retired[C] ||
      (Own != Counter::None && Issue <= Retired[indexOf(Own)]))
    return;
  int Allowed = Issued[C] - Awaited;
  if (D.Awaits == Counter::Lds)
    Allowed = LastScalarLoad > Retired[C]
                  ? 0
                  : std::min(Allowed, Target.MaxLdsCount - 1);
  else if (D.Awaits == Counter::VectorSources)
    Allowed = has_single_bit(RunningUnits & AccessUnits)
                  ? std::min<int>(Allowed, MaxVectorSources - 1)
                  : 0;
  Waits.require(D.Awaits, D.Awaits == Counter::Scalar ? 0 : Allowed);
}

/// The vector, transcendental and matrix units overtake each other. While more
/// than one may be running, LLVM waits for all of them. The waits that protect
/// a source are our own repairs, which count what followed in the same unit.
void CodePredictor::requireVectorResult(const Delay &D,
                                        WaitCounts &Waits) const {
  const NodeRecord &From = Records[D.From];
  if (From.ExpertCounterValue <= Retired[indexOf(Counter::VectorResults)])
    return;
  const unsigned Younger =
      InPipeline[indexOf(G.op(D.From).unit())] - From.PipelineValue;
  if (D.OnlyOverwritesSource) {
    if (Younger < MaxVectorResults)
      Waits.require(Counter::VectorResults, Younger);
    return;
  }
  Waits.require(Counter::VectorResults,
                has_single_bit(RunningUnits & ~AccessUnits)
                    ? std::min(Younger, MaxVectorResults - 1)
                    : 0);
}

void CodePredictor::countInExpertMode(const Operation &Op, NodeRecord &Own) {
  if (Op.usesVectorPort()) {
    Own.ExpertCounterValue = ++Issued[indexOf(Counter::VectorResults)];
    Own.PipelineValue = ++InPipeline[indexOf(Op.unit())];
  } else if (Op.isVectorAccess()) {
    Own.ExpertCounterValue = ++Issued[indexOf(Counter::VectorSources)];
  } else {
    return;
  }
  RunningUnits |= 1U << indexOf(Op.unit());
}

CodePredictor::Prerequisites CodePredictor::prerequisites(NodeId N) const {
  Prerequisites Needed;
  int HazardsClearAt = 0;
  for (const Delay &D : G.delays(N)) {
    const NodeRecord &From = Records[D.From];
    if (D.WaitStates != 0)
      HazardsClearAt = std::max(HazardsClearAt, From.WaitStates + D.WaitStates);
    if (const unsigned Distance = stepCount() - From.Steps;
        D.Pipelined && Distance < Step::MaxDistance)
      Needed.Producers |= 1U << Distance;
    if (D.Awaits == Counter::VectorResults)
      requireVectorResult(D, Needed.Waits);
    else if (D.Awaits != Counter::None)
      requireWait(D, Needed.Waits);
  }
  // Where every instruction is a wait state, the wait itself provides one.
  const bool WaitIsState =
      Needed.Waits.counters() != 0 && !Target.HasVectorOnlyWaitStates;
  Needed.Padding =
      std::max(0, HazardsClearAt - WaitStates - (WaitIsState ? 1 : 0));
  return Needed;
}

bool CodePredictor::wouldPair(NodeId N, const Prerequisites &Needed) const {
  const std::vector<Instruction> &Code = G.region().Code;
  return hasOpenPair() && (Needed.Producers & 1) == 0 && Needed.Padding == 0 &&
         Needed.Waits.counters() == 0 &&
         canIssueTogether(Target, Code[OpenPair], Code[N]);
}

bool CodePredictor::wouldSplit(NodeId N, const Prerequisites &Needed) const {
  const int Extra =
      static_cast<int>(Needed.Padding) + (Needed.Waits.counters() != 0 ? 1 : 0);
  // Both halves must fit under the MFMA.
  return G.op(N).has(Splittable) && SplitCyclesLeft - Extra > 2;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void CodePredictor::push(const Operation &Op,
                                                      unsigned Producers) {
  Steps.push_back({Op, static_cast<uint16_t>(Producers)});
  WaitStates += providedWaitStates(Target, Op);
}

void CodePredictor::appendWait(const WaitCounts &Waits, bool IsSeen) {
  const bool Merges = !Steps.empty() && Steps.back().Op.Is == Kind::Wait;
  if (!Merges) {
    push(simpleOperation(Kind::Wait));
    --SplitCyclesLeft;
  }
  for (unsigned Left = Waits.counters(); Left != 0; Left &= Left - 1) {
    const unsigned C = countr_zero(Left);
    const int Allowed = Waits.allowed(static_cast<Counter>(C));
    Steps.back().Op.Waits.require(static_cast<Counter>(C), Allowed);
    Retired[C] = std::max(Retired[C], Issued[C] - Allowed);
    if (IsSeen)
      SeenRetired[C] = std::max(SeenRetired[C], SeenIssued[C] - Allowed);
    if (C == indexOf(Counter::VectorResults) && Allowed == 0)
      RunningUnits &= AccessUnits;
    else if (C == indexOf(Counter::VectorSources) && Allowed == 0)
      RunningUnits &= ~AccessUnits;
  }
}

void CodePredictor::appendPadding(unsigned States) {
  if (!Target.HasVectorOnlyWaitStates) {
    push(simpleOperation(Kind::Nop, States, Padding));
    return;
  }
  while (States-- > 0)
    push(simpleOperation(Kind::Vector, 1, Padding));
}

/// An s_set_vgpr_msb selects the banks of all four fields. LLVM updates the
/// last one for fields that were unused since, so a new one is needed only when
/// a field changes its bank. It becomes a step only if it takes a cycle.
void CodePredictor::appendBankSwitch(const EncodedFields &Fields) {
  std::array<int8_t, 4> Wanted{};
  bool Differs = false;
  for (unsigned F = 0; F < Wanted.size(); ++F) {
    Wanted[F] =
        Fields.Vgprs[F] < 0 ? -1 : Fields.Vgprs[F] / EncodedFields::BankSize;
    Differs |= Wanted[F] >= 0 && Banks[F] >= 0 && Wanted[F] != Banks[F];
  }
  for (unsigned F = 0; F < Wanted.size(); ++F)
    if (Differs || Wanted[F] >= 0)
      Banks[F] = Wanted[F];
  if (!Differs || Steps.empty())
    return;
  if (const unsigned Cycles = bankSwitchCycles(Steps.back().Op); Cycles != 0)
    push(simpleOperation(Kind::BankSwitch, Cycles));
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void CodePredictor::count(const Operation &Op,
                                                       NodeRecord &Own) {
  if (Op.Counts != Counter::None) {
    Own.CounterValue = ++Issued[indexOf(Op.Counts)];
    if (!Op.has(InAssembly))
      Own.SeenCounterValue = ++SeenIssued[indexOf(Op.Counts)];
  }
  if (Op.Is == Kind::Memory)
    Own.AddressCounterValue = ++Issued[indexOf(Counter::Address)];
  else if (Op.Is == Kind::ScalarLoad && Op.Counts == Counter::Lds)
    LastScalarLoad = Own.CounterValue;
  if (G.region().ExpertMode)
    countInExpertMode(Op, Own);
}

void CodePredictor::appendParts(ArrayRef<Part> Parts, NodeRecord &Own) {
  for (Operation Op : map_range(Parts, std::mem_fn(&Part::Op))) {
    if (Op.Is == Kind::Wait) {
      appendWait(Op.Waits, !Op.has(InAssembly));
      continue;
    }
    Op.Traits |= G.region().ExpertMode && Op.isVectorAccess() ? Expert : 0;
    push(Op);
    count(Op, Own);
  }
}

void CodePredictor::append(NodeId N) {
  const Operation &Op = G.op(N);
  if (Op.Is == Kind::Free && !Op.has(InAssembly))
    return;
  const ArrayRef<Part> Parts = G.region().Code[N].Parts;
  if (Op.Is == Kind::Wait && Parts.empty()) {
    // LLVM drops a soft wait if there is nothing to wait for.
    bool Outstanding = !Op.has(Soft);
    for (unsigned C = 0; C < NumCounters; ++C)
      Outstanding |=
          Op.Waits.waitsOn(static_cast<Counter>(C)) && Issued[C] > Retired[C];
    if (Outstanding)
      appendWait(Op.Waits, !Op.has(InAssembly));
    OpenPair = NoNode;
    return;
  }

  const Prerequisites Needed = prerequisites(N);
  if (Parts.empty() && wouldPair(N, Needed)) {
    // N joins the last step, from which its producers are one step nearer.
    Steps.back().Producers |= Needed.Producers >> 1;
    Records[N] = Records[std::exchange(OpenPair, NoNode)];
    return;
  }
  const bool Split = wouldSplit(N, Needed);
  const size_t StepsBefore = Steps.size();
  if (Needed.Waits.counters() != 0)
    appendWait(Needed.Waits);
  if (Needed.Padding != 0)
    appendPadding(Needed.Padding);
  if (SwitchesBanks)
    appendBankSwitch(G.region().Code[N].Fields);
  NodeRecord &Own = Records[N];
  if (!Parts.empty()) {
    appendParts(Parts, Own);
  } else if (Split) {
    push(simpleOperation(Kind::Vector));
    push(simpleOperation(Kind::Vector));
  } else {
    const size_t Inserted = Steps.size() - StepsBefore;
    push(Op, Inserted < Step::MaxDistance ? Needed.Producers << Inserted : 0);
  }

  Own.WaitStates = WaitStates;
  Own.Steps = stepCount();
  if (Parts.empty())
    count(Op, Own);

  OpenPair =
      Parts.empty() && (Op.Traits & (DualFirst | DualSecond)) != 0 ? N : NoNode;
  if (Op.Is == Kind::Matrix)
    SplitCyclesLeft = Op.Busy - 1;
  else if (Op.Is >= Kind::Packed && !Split)
    SplitCyclesLeft = 0;
  else
    SplitCyclesLeft = std::max(0, SplitCyclesLeft - (Split ? 2 : 1));
}

} // namespace coexec
