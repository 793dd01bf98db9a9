//===- Steps.cpp - Final code, as the simulator runs it -------------------===//

#include "coexec/Model/Simulation/Steps.h"
#include "coexec/Model/Dependences.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {

Operation operationOf(const Instruction &I) {
  Operation Op = I.Op;
  if (Op.isValu())
    Op.Detail = any_of(I.Operands, [](const Operand &O) {
      return !O.writes() && O.Registers.File == RegisterFile::Sgpr;
    });
  return Op;
}

StepList toSteps(const Gpu &G, ArrayRef<Instruction> Code, bool IsLoop) {
  StepList Steps;
  Steps.reserve(Code.size());
  const Operation *Before = nullptr;
  for (const Instruction &I : Code) {
    Steps.push_back({operationOf(I)});
    if (I.Op.Is == Kind::BankSwitch && Before)
      Steps.back().Op.Hold = bankSwitchCycles(*Before);
    if (I.Op.Is != Kind::Free)
      Before = &I.Op;
  }
  if (G.VectorLatency + G.ScalarLatency + G.MatrixLatency == 0)
    return Steps;
  for (const Dependence &D : findDependences(Code, IsLoop)) {
    const unsigned Distance = D.To + (D.Carried ? Code.size() : 0) - D.From;
    if (D.ReadsResult && awaitsResult(G, Code[D.To].Op, Code[D.From].Op) &&
        Distance <= Step::MaxDistance)
      Steps[D.To].Producers |= 1U << (Distance - 1);
  }
  return Steps;
}

unsigned matrixCycles(ArrayRef<Step> Steps) {
  unsigned Cycles = 0;
  for (const Step &S : Steps)
    Cycles += S.Op.Is == Kind::Matrix ? S.Op.Busy : 0;
  return Cycles;
}

} // namespace coexec
