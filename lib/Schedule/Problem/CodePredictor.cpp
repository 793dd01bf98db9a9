//===- CodePredictor.cpp - Predicts the final code of an order ------------===//

#include "coexec/Schedule/Problem/CodePredictor.h"
#include "coexec/Model/DualIssue.h"
#include "coexec/Model/Hazards.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace llvm;

namespace coexec {

CodePredictor::CodePredictor(const DependenceGraph &G) : G(G), Target(G.gpu()) {
  SwitchesBanks = any_of(G.region().Code, [](const Instruction &I) {
    return *max_element(I.Fields.Vgprs) >= EncodedFields::BankSize;
  });
  reset();
}

void CodePredictor::reset() {
  Steps.clear();
  Records.assign(G.size(), {});
  EarlierSteps = WaitStates = LastScalarLoad = ShadowLeft = 0;
  Issued = Retired = {};
  OpenPair = NoNode;
  Banks = {};
}

void CodePredictor::wrapAround() {
  EarlierSteps = stepCount();
  Steps.clear();
  OpenPair = NoNode;
  ShadowLeft = 0;
  Banks = {};
}

const StepList &CodePredictor::expand(ArrayRef<NodeId> Nodes) {
  reset();
  if (G.region().IsLoop) {
    for (const NodeId N : Nodes)
      append(N);
    wrapAround();
  }
  for (const NodeId N : Nodes)
    append(N);
  return Steps;
}

CodePredictor::Needs CodePredictor::needs(NodeId N) const {
  Needs Ahead;
  int Clear = 0;
  for (const Delay &D : G.delays(N)) {
    const Record &From = Records[D.From];
    if (D.WaitStates != 0)
      Clear = std::max(Clear, From.WaitStates + D.WaitStates);
    if (const unsigned Back = stepCount() - From.Steps;
        D.Pipelined && Back < Step::MaxDistance)
      Ahead.Producers |= 1U << Back;
    if (D.Awaits == Counter::None)
      continue;
    const unsigned C = indexOf(D.Awaits);
    const int Awaited =
        D.Awaits == Counter::Address ? From.Addresses : From.Counted;
    // A load that has returned has also finished with its address.
    const Counter Own = G.op(D.From).Counts;
    if (Awaited <= Retired[C] ||
        (Own != Counter::None && From.Counted <= Retired[indexOf(Own)]))
      continue;
    int Allowed = Issued[C] - Awaited;
    if (D.Awaits == Counter::Lds)
      Allowed = LastScalarLoad > Retired[C]
                    ? 0
                    : std::min(Allowed, Target.MaxLdsCount - 1);
    Ahead.Waits.require(D.Awaits, D.Awaits == Counter::Scalar ? 0 : Allowed);
  }
  const bool WaitIsState =
      Ahead.Waits.counters() != 0 && !Target.countsOnlyVectorWaitStates();
  Ahead.Padding = std::max(0, Clear - WaitStates - (WaitIsState ? 1 : 0));
  return Ahead;
}

bool CodePredictor::pairs(NodeId N, const Needs &Ahead) const {
  const std::vector<Instruction> &Code = G.region().Code;
  return hasOpenPair() && (Ahead.Producers & 1) == 0 && Ahead.Padding == 0 &&
         Ahead.Waits.counters() == 0 &&
         canIssueTogether(Target, Code[OpenPair], Code[N]);
}

bool CodePredictor::splits(NodeId N, const Needs &Ahead) const {
  const int Extra =
      static_cast<int>(Ahead.Padding) + (Ahead.Waits.counters() != 0 ? 1 : 0);
  return G.op(N).has(Splittable) && ShadowLeft - Extra > 2;
}

LLVM_ATTRIBUTE_ALWAYS_INLINE void CodePredictor::push(const Operation &Op,
                                                      unsigned Producers) {
  Steps.push_back({Op, static_cast<uint16_t>(Producers)});
  WaitStates += providedWaitStates(Target, Op);
}

void CodePredictor::appendWait(const WaitCounts &Waits) {
  const bool Merges = !Steps.empty() && Steps.back().Op.Is == Kind::Wait;
  if (!Merges) {
    push(simpleOperation(Kind::Wait));
    --ShadowLeft;
  }
  for (unsigned Left = Waits.counters(); Left != 0; Left &= Left - 1) {
    const unsigned C = countr_zero(Left);
    const int Allowed = Waits.allowed(static_cast<Counter>(C));
    Steps.back().Op.Waits.require(static_cast<Counter>(C), Allowed);
    Retired[C] = std::max(Retired[C], Issued[C] - Allowed);
  }
}

void CodePredictor::appendPadding(unsigned States) {
  if (!Target.countsOnlyVectorWaitStates()) {
    push(simpleOperation(Kind::Nop, States, Padding));
    return;
  }
  while (States-- > 0)
    push(simpleOperation(Kind::Vector, 1, Padding));
}

/// One switch serves until a field needs another bank than it already has.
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
  if (Differs && !Steps.empty() && exposesBankSwitch(Steps.back().Op))
    push(simpleOperation(Kind::BankSwitch));
}

void CodePredictor::append(NodeId N) {
  const Operation &Op = G.op(N);
  if (Op.Is == Kind::Free)
    return;
  if (Op.Is == Kind::Wait) {
    bool Outstanding = !Op.has(Soft);
    for (unsigned C = 0; C < NumCounters; ++C)
      Outstanding |=
          Op.Waits.waitsOn(static_cast<Counter>(C)) && Issued[C] > Retired[C];
    if (Outstanding)
      appendWait(Op.Waits);
    OpenPair = NoNode;
    return;
  }

  const Needs Ahead = needs(N);
  if (pairs(N, Ahead)) {
    Steps.back().Producers |= Ahead.Producers >> 1;
    Records[N] = Records[std::exchange(OpenPair, NoNode)];
    return;
  }
  const bool Split = splits(N, Ahead);
  const size_t StepsBefore = Steps.size();
  if (Ahead.Waits.counters() != 0)
    appendWait(Ahead.Waits);
  if (Ahead.Padding != 0)
    appendPadding(Ahead.Padding);
  if (SwitchesBanks)
    appendBankSwitch(G.region().Code[N].Fields);
  if (Split) {
    push(simpleOperation(Kind::Vector));
    push(simpleOperation(Kind::Vector));
  } else {
    const size_t Inserted = Steps.size() - StepsBefore;
    push(Op, Inserted < Step::MaxDistance ? Ahead.Producers << Inserted : 0);
  }

  Record &Own = Records[N];
  Own.WaitStates = WaitStates;
  Own.Steps = stepCount();
  if (Op.Counts != Counter::None)
    Own.Counted = ++Issued[indexOf(Op.Counts)];
  if (Op.Is == Kind::Memory)
    Own.Addresses = ++Issued[indexOf(Counter::Address)];
  else if (Op.Is == Kind::ScalarLoad && Op.Counts == Counter::Lds)
    LastScalarLoad = Own.Counted;
  OpenPair = (Op.Traits & (DualFirst | DualSecond)) != 0 ? N : NoNode;
  if (Op.Is == Kind::Matrix)
    ShadowLeft = Op.Busy - 1;
  else if (Op.Is >= Kind::Packed && !Split)
    ShadowLeft = 0;
  else
    ShadowLeft = std::max(0, ShadowLeft - (Split ? 2 : 1));
}

} // namespace coexec
