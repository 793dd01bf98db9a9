//===- Invariant.cpp - What holds each time a loop comes round ------------===//

#include "coexec/Validate/Invariant.h"

using namespace llvm;

namespace coexec::validate {

/// Gives the same answer for the same two values, wherever they meet.
class Invariant::Generaliser {
public:
  Generaliser(Terms &T, uint32_t Owner, uint32_t FirstOwnTerm)
      : T(T), Owner(Owner), FirstOwnTerm(FirstOwnTerm) {}

  /// \p Symbol is its own, and has a meaning already.
  void reserve(Value Symbol) { Taken.insert(Symbol.term()); }
  void prescribe(Visits Pair, Value Both) {
    Prescribed[{Pair.Old.bits(), Pair.New.bits()}] = Both;
  }

  /// Gives the target's cells their symbols first, so that an undefined value
  /// of the source finds them even if it is inside another cell's term.
  void offer(ArrayRef<Value> Held, ArrayRef<Value> Visit) {
    for (const auto [Old, New] : zip_equal(Held, Visit))
      if (!areAlike(Old, New))
        generalise(Old, New, 0, /*InTarget=*/true);
  }

  /// All of the target's cells must come before any value of the source.
  void cover(Registers &Held, const Registers &Visit,
             ArrayRef<LaneGroup> Groups, bool AreTargets) {
    cover(Held.Scalars, Visit.Scalars, AreTargets);
    if (Groups.empty())
      return cover(Held.Vectors, Visit.Vectors, AreTargets);
    // The two programs may agree in some groups of lanes alone.
    for (const auto [Old, New] : zip_equal(Held.Vectors, Visit.Vectors)) {
      if (isSettled(Old, New))
        continue;
      std::optional<Value> Both;
      for (const LaneGroup &G : Groups) {
        const Value Before = T.view(Old, G.Old);
        const Value Now = T.view(New, G.New);
        const Value Own =
            generalise(G.Old == Bdds::False ? Now : Before,
                       G.New == Bdds::False ? Before : Now, 0, AreTargets);
        Both = Both ? T.make(Form::Select, {G.Mask, Own, *Both}) : Own;
      }
      replace(Old, Both.value_or(Old));
    }
  }

  void cover(MutableArrayRef<Value> Held, ArrayRef<Value> Visit,
             bool AreTargets = false) {
    for (const auto [Old, New] : zip_equal(Held, Visit))
      replace(Old, generalise(Old, New, 0, AreTargets));
  }

  bool isSettled(Value Old, Value New) const {
    return Old == New && Old.term() < FirstOwnTerm;
  }

  bool HasChanged = false;

private:
  struct Choice {
    Value Old, New, Both;
  };

  void replace(Value &Old, Value New) {
    HasChanged |= std::exchange(Old, New) != New;
  }

  bool areAlike(Value Old, Value New) const {
    return Old.part() == New.part() && T.formOf(Old) == T.formOf(New) &&
           T.tagOf(Old) == T.tagOf(New) && !T.argumentsOf(Old).empty() &&
           T.argumentsOf(Old).size() == T.argumentsOf(New).size();
  }

  /// \p InTarget says that a cell of the target has the value, in some lanes.
  Value generalise(Value Old, Value New, unsigned Depth, bool InTarget) {
    if (isSettled(Old, New))
      return Old;
    if (const auto Mask = Prescribed.find({Old.bits(), New.bits()});
        Mask != Prescribed.end())
      return Mask->second;
    const bool AreAlike = areAlike(Old, New);
    // All the results of an operation share one answer.
    const std::pair Key =
        AreAlike ? std::pair(Value(Old.term()).bits(), Value(New.term()).bits())
                 : std::pair(Old.bits(), New.bits());
    Value Both;
    if (const auto Known = Answers.find(Key); Known != Answers.end()) {
      Both = Known->second;
    } else if (AreAlike && Depth == Terms::MaxDepth) {
      return T.symbol(Owner);
    } else {
      Both = AreAlike ? generaliseArguments(Old, New, Depth, InTarget)
                      : symbolFor(Old, New, InTarget);
      Answers[Key] = Both;
    }
    if (AreAlike && Old.part() != 0)
      Both = Value(Both.term(), Old.part());
    if (InTarget)
      OfTarget.push_back({Old, New, Both});
    return Both;
  }

  Value generaliseArguments(Value Old, Value New, unsigned Depth,
                            bool InTarget) {
    const Form Is = T.formOf(Old);
    InTarget &= Is == Form::Select || Is == Form::Lanes;
    SmallVector<Value, 4> Arguments;
    for (const auto [A, B] : zip_equal(T.argumentsOf(Old), T.argumentsOf(New)))
      Arguments.push_back(generalise(A, B, Depth + 1, InTarget));
    return ArrayRef(Arguments) == T.argumentsOf(Old)
               ? Value(Old.term())
               : T.make(Is, T.tagOf(Old), Arguments);
  }

  Value symbolFor(Value Old, Value New, bool InTarget) {
    const bool IsOwn = T.formOf(Old) == Form::Symbol && T.tagOf(Old) == Owner;
    if (Old == New && !IsOwn)
      return Old;
    // What the source leaves undefined may as well be what the target holds.
    if (!InTarget && (T.mayBeUndefined(Old) || T.mayBeUndefined(New)))
      for (const Choice &C : OfTarget)
        if (T.refinesAll({C.Old, C.New}, {Old, New}, Bdds::True))
          return C.Both;
    return IsOwn && Taken.insert(Old.term()).second ? Old : T.symbol(Owner);
  }

  Terms &T;
  uint32_t Owner;
  uint32_t FirstOwnTerm;
  DenseMap<std::pair<uint32_t, uint32_t>, Value> Answers;
  DenseMap<std::pair<uint32_t, uint32_t>, Value> Prescribed;
  /// Own symbols that stand for a value of the visit.
  DenseSet<uint32_t> Taken;
  std::vector<Choice> OfTarget;
};

Invariant::Invariant(Terms &T, uint32_t Owner, const Program &Code, State First)
    : T(T), Owner(Owner), FirstOwnTerm(T.size()), Code(Code),
      Held(std::move(First)), Enclosing{*T.EntryMask} {
  for (Value V : Held.Source.Vectors)
    for (; T.formOf(V) == Form::Select; V = T.argumentsOf(V)[2])
      Enclosing.push_back(T.argumentsOf(V)[0]);
  sort(Enclosing, [](Value A, Value B) { return A.bits() < B.bits(); });
  Enclosing.erase(unique(Enclosing), Enclosing.end());
}

Value Invariant::maskAt(const Registers &R, size_t Position) {
  return Code.Exec.Size == 1
             ? R.Scalars[Position]
             : T.make(Form::Join, ArrayRef(R.Scalars).slice(Position, 2));
}

/// EXEC comes first. The others hold all its lanes, as a saved mask does, or
/// none of them.
SmallVector<Visits> Invariant::findVaryingMasks(const Registers &Visit) {
  const auto MayStartMask = [&](Value V) {
    if (T.formOf(V) == Form::Select)
      V = T.argumentsOf(V)[1];
    return Code.Exec.Size == 1
               ? is_contained({Form::And, Form::Or, Form::Xor}, T.formOf(V))
               : T.formOf(V) == Form::Slice && T.tagOf(V) == 0;
  };
  const Visits Exec{maskAt(Held.Source, 0), maskAt(Visit, 0)};
  SmallVector<Visits> Masks{Exec};
  for (size_t At = 0; At + Code.Exec.Size <= Visit.Scalars.size(); ++At) {
    if (!MayStartMask(Held.Source.Scalars[At]) &&
        !MayStartMask(Visit.Scalars[At]))
      continue;
    const Visits Mask{maskAt(Held.Source, At), maskAt(Visit, At)};
    const auto IsAlwaysEmpty = [&](Bdd (Bdds::*Part)(Bdd, Bdd)) {
      return all_of(std::array{&Visits::Old, &Visits::New}, [&](auto Side) {
        return (T.Logic.*Part)(T.lanesOf(Exec.*Side), T.lanesOf(Mask.*Side)) ==
               Bdds::False;
      });
    };
    if (!is_contained(Masks, Mask) &&
        (IsAlwaysEmpty(&Bdds::both) || IsAlwaysEmpty(&Bdds::without)))
      Masks.push_back(Mask);
  }
  return Masks;
}

SmallVector<LaneGroup> Invariant::groupLanes(const Registers &Visit,
                                             Generaliser &G) {
  const Visits Exec{maskAt(Held.Source, 0), maskAt(Visit, 0)};
  if (!Code.How.UsesWholeWave && Exec.Old == T.EntryMask &&
      Exec.New == Exec.Old)
    return {};
  erase_if(Enclosing, [&](Value Mask) {
    return !T.Logic.implies(T.lanesOf(Exec.Old), T.lanesOf(Mask)) ||
           !T.Logic.implies(T.lanesOf(Exec.New), T.lanesOf(Mask));
  });
  SmallVector<Value> Fixed = Enclosing;
  SmallVector<Visits> Varying;
  for (const Visits Mask : findVaryingMasks(Visit))
    if (G.isSettled(Mask.Old, Mask.New))
      Fixed.push_back(Mask.Old);
    else
      Varying.push_back(Mask);
  const auto Symbol = [&](size_t N) {
    if (N == GroupSymbols.size())
      GroupSymbols.push_back(T.symbol(Owner));
    G.reserve(GroupSymbols[N]);
    return GroupSymbols[N];
  };
  SmallVector<LaneGroup> Groups = findLaneGroups(T, Fixed, Varying, Symbol);
  if (Groups.empty()) {
    Varying = {Exec};
    Groups = findLaneGroups(T, *T.EntryMask, Varying, Symbol);
  }
  for (const auto [N, Mask] : enumerate(Varying)) {
    const Value Both = unionOfGroups(T, Groups, N);
    G.prescribe(Mask, Both);
    for (const unsigned Half : seq(Code.Exec.Size == 2 ? 2 : 0))
      G.prescribe({T.make(Form::Slice, Half, Mask.Old),
                   T.make(Form::Slice, Half, Mask.New)},
                  T.make(Form::Slice, Half, Both));
  }
  erase_if(Groups, [&](const LaneGroup &Group) {
    return !Code.How.UsesWholeWave &&
           T.make(Form::And, {Group.Mask, *T.EntryMask}) == Zeros;
  });
  return Groups;
}

bool Invariant::cover(const State &Visit) {
  Generaliser G(T, Owner, FirstOwnTerm);
  const SmallVector<LaneGroup> Groups = groupLanes(Visit.Source, G);
  if (Groups.empty())
    G.offer(Held.Target.Vectors, Visit.Target.Vectors);
  G.cover(Held.Target, Visit.Target, Groups, /*AreTargets=*/true);
  G.cover(Held.Source, Visit.Source, Groups, /*AreTargets=*/false);
  for (const auto [Old, New] : zip_equal(Held.Pending, Visit.Pending)) {
    G.cover(Old.Guard, New.Guard);
    G.cover(Old.Mask, New.Mask);
    G.cover(Old.Arguments, New.Arguments);
    G.cover(Old.Results, New.Results);
  }
  return G.HasChanged;
}

} // namespace coexec::validate
