//===- Calls.cpp - Which function a call goes to --------------------------===//

#include "coexec/Code/Calls.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace coexec {
namespace {

/// The first register of the first operand with that role; 0 if there is none.
unsigned registerOf(const verify::FinalInstruction &I,
                    verify::RegisterUse::Role As) {
  for (const verify::RegisterUse &Use : I.Operands)
    if (Use.As == As)
      return Use.Regs.first();
  return 0;
}

bool returns(const verify::FinalInstruction &I) {
  return I.has(verify::JumpsToRegister) &&
         I.Target == verify::FinalInstruction::NoTarget;
}

/// Appends \p From to \p Into, and returns where each instruction went. A
/// callee's returns jump to just after it.
std::vector<unsigned>
append(const Kernel &From, Kernel &Into,
       std::vector<std::pair<unsigned, unsigned>> &Jumps) {
  std::vector<unsigned> NewIndex;
  for (const unsigned Index : seq(From.Final.size())) {
    NewIndex.push_back(Into.Code.size());
    if (binary_search(From.Untimed, Index))
      Into.Untimed.push_back(Into.Code.size());
    Into.Code.push_back(From.Code[Index]);
    if (!From.Lines.empty())
      Into.Lines.push_back(From.Lines[Index]);
    Into.Final.Instructions.push_back(From.Final[Index]);
    const auto Call = From.Callees.find(Index);
    if (Call == From.Callees.end() || Index + 1 == From.Code.size() ||
        Into.Code.size() + Call->second->Code.size() > MaxKernelInstructions)
      continue;
    Into.Callees.insert({NewIndex.back(), Call->second});
    for (const unsigned Own : append(*Call->second, Into, Jumps))
      if (returns(Into.Final[Own]))
        Jumps.emplace_back(Own, Into.Code.size());
  }
  for (const auto [Index, I] : enumerate(From.Final.Instructions))
    if (I.Target != verify::FinalInstruction::NoTarget)
      Into.Final.Instructions[NewIndex[Index]].Target = NewIndex[I.Target];
  return NewIndex;
}

} // namespace

void findCallees(Kernel &K, FunctionFinder Find) {
  using verify::RegisterUse;
  constexpr uint64_t Word = 4;
  DenseMap<unsigned, uint64_t> ProgramCounters;
  DenseMap<unsigned, std::shared_ptr<const Kernel>> Held;
  for (const auto [Index, I] : enumerate(K.Final.Instructions)) {
    const uint64_t Offset = K.Lines[Index].Offset;
    const unsigned Result = registerOf(I, RegisterUse::Result);
    const unsigned Source = registerOf(I, RegisterUse::Source);
    const auto Counter = ProgramCounters.find(Source);
    if (I.has(verify::Call)) {
      if (std::shared_ptr<const Kernel> Callee = Held.lookup(Source))
        K.Callees[Index] = std::move(Callee);
    } else if (I.InModel.is(OpcodeTrait::ReadsProgramCounter)) {
      ProgramCounters[Result] = Offset + Word;
    } else if (I.InModel.is(ScalarFunction::Add) &&
               Counter != ProgramCounters.end()) {
      Held[Result] = Find(Counter->second, Offset + Word);
      ProgramCounters.erase(Counter);
    } else if (I.Runs == verify::Pipeline::Scalar ||
               I.Runs == verify::Pipeline::ScalarMemory) {
      // A load takes the address from the global offset table. A register that
      // is spilled mostly comes back where it was, so lanes are not followed.
      const bool Copies = I.InModel.is(OpcodeTrait::ScalarMove) ||
                          I.InModel.is(Kind::ScalarLoad);
      std::shared_ptr<const Kernel> Callee =
          Copies ? Held.lookup(Source) : nullptr;
      Held[Result] = std::move(Callee);
    }
  }
}

InlinedKernel inlineCalls(const Kernel &K) {
  InlinedKernel Result{K, {}};
  Kernel &Into = Result.Code;
  Into.Code.clear();
  Into.Lines.clear();
  Into.Final.Instructions.clear();
  Into.Untimed.clear();
  Into.Callees.clear();
  Into.HoldsCallees = true;
  std::vector<std::pair<unsigned, unsigned>> Returns;
  Result.NewIndex = append(K, Into, Returns);
  for (const auto &[From, To] : Returns)
    Into.Final.addBranch(From, To);
  return Result;
}

} // namespace coexec
