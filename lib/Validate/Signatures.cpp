//===- Signatures.cpp - Numbers the operations, and evaluates some --------===//

#include "coexec/Validate/Signatures.h"

using namespace llvm;

namespace coexec::validate {

using verify::Function;

uint32_t Signatures::tagOf(const Instruction &I) {
  const auto [Entry, IsNew] = Tags.try_emplace(I.Signature, Functions.size());
  if (IsNew)
    Functions.push_back(I.Computes);
  return Entry->second;
}

/// The arguments are the sources' dwords, and then SCC. So are the results.
static std::optional<uint32_t> compute(Function F, ArrayRef<uint32_t> In,
                                       unsigned Part) {
  const size_t Width = In.size() / 2;
  const ArrayRef<uint32_t> A = In.take_front(Width);
  const ArrayRef<uint32_t> B = In.slice(Width, Width);
  const auto Signed = [](uint32_t Bits) { return static_cast<int32_t>(Bits); };
  switch (F) {
  case Function::ScalarAdd: {
    const uint64_t Sum =
        uint64_t{A[0]} + B[0] + (In.size() == 3 && In[2] != 0 ? 1 : 0);
    return Part == 0 ? Lo_32(Sum) : Hi_32(Sum);
  }
  case Function::ScalarAddSigned: // No loop tests its SCC, the overflow.
    return Part == 0 ? std::optional(A[0] + B[0]) : std::nullopt;
  case Function::ScalarSubtract:
    return Part == 0 ? std::optional(A[0] - B[0]) : std::nullopt;
  case Function::ScalarAdd64: {
    const uint64_t Sum = Make_64(A[1], A[0]) + Make_64(B[1], B[0]);
    return Part == 0 ? Lo_32(Sum) : Hi_32(Sum);
  }
  case Function::ScalarSelect:
    return (In.back() != 0 ? A : B)[Part];
  case Function::Equal:
    return A == B;
  case Function::Unequal:
    return A != B;
  case Function::Below:
    return A[0] < B[0];
  case Function::Above:
    return A[0] > B[0];
  case Function::NotBelow:
    return A[0] >= B[0];
  case Function::NotAbove:
    return A[0] <= B[0];
  case Function::NotLess:
    return Signed(A[0]) >= Signed(B[0]);
  case Function::NotGreater:
    return Signed(A[0]) <= Signed(B[0]);
  case Function::Less:
    return Signed(A[0]) < Signed(B[0]);
  case Function::Greater:
    return Signed(A[0]) > Signed(B[0]);
  default:
    return std::nullopt;
  }
}

std::optional<uint32_t> Signatures::evaluateAnew(Value V, unsigned Depth) {
  const Form Is = T.formOf(V);
  if (Is == Form::Constant)
    return T.tagOf(V);
  if (Is == Form::Operation && Functions[T.tagOf(V)] < Function::ScalarAdd)
    return std::nullopt;
  ArrayRef<Value> Arguments = T.argumentsOf(V);
  // Some lane is active, so a uniform mask decides alone.
  bool IsMasked = false;
  if (Is == Form::Any && T.formOf(Arguments[0]) == Form::And)
    if (const ArrayRef<Value> Both = T.argumentsOf(Arguments[0]);
        is_contained(Both, T.EntryMask)) {
      Arguments = Both.slice(Both[0] == T.EntryMask ? 1 : 0, 1);
      IsMasked = true;
    }
  SmallVector<uint32_t, 5> In;
  for (const Value Argument : Arguments) {
    const std::optional<uint32_t> Known = evaluate(Argument, Depth + 1);
    if (!Known)
      return std::nullopt;
    In.push_back(*Known);
  }
  // A wider value is known only if all of its bits are the same.
  const bool IsUniform =
      !In.empty() && all_equal(In) && (In[0] == 0 || In[0] == ~0U);
  switch (Is) {
  case Form::Operation:
    return compute(Functions[T.tagOf(V)], In, V.part());
  case Form::And:
    return In[0] & In[1];
  case Form::Or:
    return In[0] | In[1];
  case Form::Xor:
    return In[0] ^ In[1];
  case Form::Any:
    return IsMasked && !IsUniform ? std::nullopt
                                  : std::optional(In[0] != 0 ? ~0U : 0);
  case Form::Join:
  case Form::Slice:
    return IsUniform ? std::optional(In[0]) : std::nullopt;
  default:
    return std::nullopt;
  }
}

std::optional<uint32_t> Signatures::evaluate(Value V, unsigned Depth) {
  if (const auto Known = Evaluated.find(V.bits()); Known != Evaluated.end())
    return Known->second;
  const auto Result =
      Depth == Terms::MaxDepth ? std::nullopt : evaluateAnew(V, Depth);
  return Evaluated[V.bits()] = Result;
}

} // namespace coexec::validate
