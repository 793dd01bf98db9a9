//===- Terms.cpp - Values, by how they were computed ----------------------===//

#include "coexec/Validate/Terms.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace coexec::validate {

static uint32_t hashOf(Form Is, uint32_t Tag, ArrayRef<Value> Arguments) {
  constexpr uint64_t Odd = 0x9e3779b97f4a7c15;
  uint64_t Hash = (uint64_t{Tag} << 8 | static_cast<uint8_t>(Is)) * Odd;
  for (const Value V : Arguments)
    Hash = (rotl(Hash, 23) ^ V.bits()) * Odd;
  return Hash >> 33; // A DenseMap reserves the highest keys.
}

static uint64_t operationOf(Form Is, uint32_t Tag) {
  return uint64_t{Tag} << 8 | static_cast<uint8_t>(Is);
}

Terms::Terms() {
  add({Form::Undefined, 0, {}});
  LanesOfMask = {{constant(0).bits(), Bdds::False},
                 {constant(~0U).bits(), Bdds::True}};
  MaskOfLanes = {{Bdds::False, Zeros}, {Bdds::True, Ones}};
}

Value Terms::add(Term New) {
  if (All.size() == MaxTerms)
    return Undefined;
  All.push_back(New);
  return Value(All.size() - 1);
}

std::optional<Value> Terms::find(Form Is, uint32_t Tag,
                                 ArrayRef<Value> Arguments) const {
  for (uint32_t N = Buckets.lookup_or(hashOf(Is, Tag, Arguments), None);
       N != None; N = All[N].NextInBucket)
    if (All[N].Is == Is && All[N].Tag == Tag && All[N].Arguments == Arguments)
      return Value(N);
  return std::nullopt;
}

std::optional<Value> Terms::findRefined(Form Is, uint32_t Tag,
                                        ArrayRef<Value> Arguments) {
  // The source runs just ahead of the target, so its term is a recent one.
  constexpr size_t MostTried = 2048;
  const auto Found = Refinable.find(operationOf(Is, Tag));
  if (!TargetLanes || Found == Refinable.end())
    return std::nullopt;
  const Bdd Care = *TargetLanes;
  // No term is made while we look, so the list stays where it is.
  for (const Value Candidate :
       reverse(ArrayRef(Found->second).take_back(MostTried)))
    if (refinesAll(Arguments, argumentsOf(Candidate), Care))
      return Candidate;
  return std::nullopt;
}

Value Terms::intern(Form Is, uint32_t Tag, ArrayRef<Value> Arguments) {
  if (const std::optional<Value> Old = find(Is, Tag, Arguments))
    return *Old;
  // These only hold values, so refines() and their readers look inside them.
  const bool Computes =
      Is != Form::Select && Is != Form::Lanes && !Arguments.empty();
  if (const auto Refined =
          Computes ? findRefined(Is, Tag, Arguments) : std::nullopt)
    return *Refined;
  if (Is == Form::Sum && TargetLanes)
    for (const unsigned Step : {0, 1})
      if (const auto Advanced =
              findAdvanced(Arguments[1 - Step], Arguments[Step], 0))
        return *Advanced;
  uint32_t &Newest =
      Buckets.try_emplace(hashOf(Is, Tag, Arguments), None).first->second;
  const Value Made = add({Is, Tag, Arguments.copy(Storage), Newest});
  Newest = Made == Undefined ? Newest : Made.term();
  if (Computes && any_of(Arguments, [&](Value V) { return mayBeUndefined(V); }))
    Refinable[operationOf(Is, Tag)].push_back(Made);
  return Made;
}

/// Moves \p Step into \p Old, as far as a counter to which the source has added
/// it: (base + (i << 2)) + (n << 2) becomes base + ((i + n) << 2).
std::optional<Value> Terms::findAdvanced(Value Old, Value Step,
                                         unsigned Depth) {
  constexpr unsigned DeepestCounter = 2;
  std::optional<Value> Own = find(Form::Sum, 0, {Old, Step});
  Own = Own ? Own : find(Form::Sum, 0, {Step, Old});
  if (Own || Depth == DeepestCounter)
    return Own;
  const ArrayRef<Value> Parts = argumentsOf(Old);
  const SaveAndRestore<std::optional<Bdd>> AsItIs(TargetLanes, std::nullopt);
  if (formOf(Old) == Form::Sum) {
    if (const auto Right = findAdvanced(Parts[1], Step, Depth + 1))
      return make(Form::Sum, {Parts[0], *Right});
    if (const auto Left = findAdvanced(Parts[0], Step, Depth + 1))
      return make(Form::Sum, {*Left, Parts[1]});
  }
  if (formOf(Old) != Form::Shifted)
    return std::nullopt;
  const uint32_t Distance = tagOf(Old);
  const auto Bits = static_cast<int32_t>(tagOf(Step));
  std::optional<Value> Unshifted;
  if (formOf(Step) == Form::Shifted && tagOf(Step) == Distance)
    Unshifted = argumentsOf(Step).front();
  else if (formOf(Step) == Form::Constant &&
           Bits >> Distance << Distance == Bits)
    Unshifted = constant(Bits >> Distance);
  const auto Inner =
      Unshifted ? findAdvanced(Parts[0], *Unshifted, Depth + 1) : std::nullopt;
  return Inner ? std::optional(make(Form::Shifted, Distance, *Inner))
               : std::nullopt;
}

Value Terms::join(Value Low, Value High) {
  const ArrayRef<Value> Left = argumentsOf(Low);
  const ArrayRef<Value> Right = argumentsOf(High);
  if (Low == High && Low.term() <= Ones.term())
    return Low;
  if (formOf(Low) == Form::Slice && formOf(High) == Form::Slice &&
      tagOf(Low) == 0 && tagOf(High) == 1 && Left == Right)
    return Left.front();
  if (formOf(Low) == Form::Select && formOf(High) == Form::Select &&
      Left[0] == Right[0])
    return make(Form::Select,
                {Left[0], join(Left[1], Right[1]), join(Left[2], Right[2])});
  return intern(Form::Join, 0, {Low, High});
}

Value Terms::make(Form Is, uint32_t Tag, ArrayRef<Value> Arguments) {
  switch (Is) {
  case Form::Select:
    if (Arguments[0] == Ones || Arguments[1] == Arguments[2])
      return Arguments[1];
    return Arguments[0] == Zeros ? Arguments[2] : intern(Is, Tag, Arguments);
  case Form::Any:
    if (Arguments[0] == Zeros || formOf(Arguments[0]) == Form::Any)
      return Arguments[0];
    if (EntryMask && Logic.implies(lanesOf(*EntryMask), lanesOf(Arguments[0])))
      return Ones;
    [[fallthrough]];
  case Form::And:
  case Form::Or:
  case Form::Xor:
    return canonicalMask(intern(Is, Tag, Arguments));
  case Form::Join:
    return join(Arguments[0], Arguments[1]);
  case Form::Slice:
    if (Arguments[0].term() <= Ones.term())
      return Arguments[0];
    return formOf(Arguments[0]) == Form::Join ? argumentsOf(Arguments[0])[Tag]
                                              : intern(Is, Tag, Arguments);
  default:
    return intern(Is, Tag, Arguments);
  }
}

Value Terms::canonicalMask(Value Mask) {
  const Bdd Lanes = lanesOf(Mask);
  return MaskOfLanes.try_emplace(Lanes, Mask).first->second;
}

Bdd Terms::lanesOf(Value Mask) {
  if (const auto Found = LanesOfMask.find(Mask.bits());
      Found != LanesOfMask.end())
    return Found->second;
  const auto Of = [&](unsigned N) { return lanesOf(argumentsOf(Mask)[N]); };
  const auto Own = [&] { return Logic.variable(Mask.bits() + 1); };
  const Bdd Lanes = [&] {
    switch (formOf(Mask)) {
    case Form::And:
      return Logic.both(Of(0), Of(1));
    case Form::Or:
      return Logic.ifThenElse(Of(0), Bdds::True, Of(1));
    case Form::Xor:
      return Logic.ifThenElse(Of(0), Logic.without(Bdds::True, Of(1)), Of(1));
    case Form::Select:
      return Logic.ifThenElse(Of(0), Of(1), Of(2));
    case Form::Any: // Either this lane is set, or another is.
      return Logic.ifThenElse(Of(0), Bdds::True, Own());
    default:
      MaskOfLanes.try_emplace(Own(), Mask);
      return Own();
    }
  }();
  return LanesOfMask[Mask.bits()] = Lanes;
}

Value Terms::viewSelect(Value V, Bdd Care, unsigned Depth) {
  // Looking further only finds a simpler value, and takes ever longer.
  constexpr unsigned DeepestView = 24;
  if (formOf(V) != Form::Select || Depth == DeepestView)
    return V;
  const ArrayRef<Value> Parts = argumentsOf(V);
  const Bdd Mask = lanesOf(Parts[0]);
  const Bdd Outside = Logic.without(Care, Mask);
  if (Outside == Bdds::False)
    return viewSelect(Parts[1], Care, Depth + 1);
  if (Outside == Care)
    return viewSelect(Parts[2], Care, Depth + 1);
  const Value Then = viewSelect(Parts[1], Logic.both(Care, Mask), Depth + 1);
  return make(Form::Select,
              {Parts[0], Then, viewSelect(Parts[2], Outside, Depth + 1)});
}

Value Terms::overwrite(Value Old, Value New, Value Mask, Value Care) {
  const Bdd Kept = Logic.without(lanesOf(Care), lanesOf(Mask));
  while (formOf(Old) == Form::Select && Old != New) {
    const ArrayRef<Value> Parts = argumentsOf(Old);
    // A value that is copied away and back under a narrower mask is unchanged.
    if (Parts[1] == New && Logic.implies(lanesOf(Mask), lanesOf(Parts[0])))
      return Old;
    const Bdd Shown = Logic.both(Kept, lanesOf(Parts[0]));
    if (Shown != Bdds::False && Shown != Kept)
      break;
    Old = Parts[Shown == Bdds::False ? 2 : 1];
  }
  return make(Form::Select, {Mask, New, Old});
}

bool Terms::refines(Value Target, Value Source, Bdd Care, unsigned Depth) {
  if (Target == Source || Source == Undefined || Care == Bdds::False)
    return true;
  const bool SplitsSource = formOf(Source) == Form::Select;
  if ((!SplitsSource && formOf(Target) != Form::Select) || Depth == MaxDepth ||
      isExhausted())
    return false;
  // The newer select goes first, so that both sides shed the same mask in turn.
  const auto Age = [&](Value V) {
    return formOf(V) == Form::Select ? argumentsOf(V)[0].term() + 1 : 0;
  };
  const Value Mask =
      argumentsOf(Age(Source) >= Age(Target) ? Source : Target)[0];
  const auto Arm = [&](Value V, unsigned N) {
    return formOf(V) == Form::Select && argumentsOf(V)[0] == Mask
               ? argumentsOf(V)[N]
               : V;
  };
  return refines(Arm(Target, 1), Arm(Source, 1),
                 Logic.both(Care, lanesOf(Mask)), Depth + 1) &&
         refines(Arm(Target, 2), Arm(Source, 2),
                 Logic.without(Care, lanesOf(Mask)), Depth + 1);
}

bool Terms::refinesAll(ArrayRef<Value> Target, ArrayRef<Value> Source,
                       Bdd Care) {
  const auto MayRefine = [&](Value Ours, Value Theirs) {
    return Ours == Theirs || mayBeUndefined(Theirs) ||
           formOf(Ours) == Form::Select;
  };
  return equal(Target, Source, MayRefine) &&
         equal(Target, Source, [&](Value Ours, Value Theirs) {
           return refines(Ours, Theirs, Logic.both(Care, Known));
         });
}

} // namespace coexec::validate
