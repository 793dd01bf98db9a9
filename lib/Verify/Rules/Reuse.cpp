//===- Reuse.cpp - Operand-reuse bits are true ----------------------------===//
//
// matrix_a_reuse promises that the next WMMA has the same A, as AMD's own
// kernel generators use it. matrix_b_reuse does so for B.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"

using namespace llvm;

namespace coexec::verify {
namespace {

Registers factorOf(const FinalInstruction &Product, BankField Field) {
  const auto *Factor = find_if(Product.Operands, [&](const RegisterUse &Use) {
    return Use.Field == Field;
  });
  return Factor == Product.Operands.end() ? Registers() : Factor->Regs;
}

void followPromise(const FinalCode &Code, unsigned Product, BankField Field,
                   Findings &Found) {
  const Registers Kept = factorOf(Code[Product], Field);
  followPathsAfter(Code, Product, false, [&](unsigned Index, bool &Changed) {
    const FinalInstruction &I = Code[Index];
    if (I.Runs != Pipeline::Matrix) {
      Changed |= I.writes(Kept);
      return true;
    }
    if (Changed || factorOf(I, Field) != Kept)
      Found.add({Rule::Reuse, Severity::Wrong, Product, Index,
                 Field == BankField::Source0
                     ? "promises to reuse A, but {0} is next and has another"
                     : "promises to reuse B, but {0} is next and has another"});
    return false;
  });
}

} // namespace

void checkOperandReuse(const FinalCode &Code, Findings &Found) {
  for (const auto &[Index, I] : enumerate(Code.Instructions)) {
    if (I.has(ReusesA))
      followPromise(Code, Index, BankField::Source0, Found);
    if (I.has(ReusesB))
      followPromise(Code, Index, BankField::Source1, Found);
  }
}

} // namespace coexec::verify
