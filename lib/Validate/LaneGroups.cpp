//===- LaneGroups.cpp - How a loop's masks divide the lanes ---------------===//

#include "coexec/Validate/LaneGroups.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec::validate {

/// A vector then has a select for each, and a view has to look through them
/// all.
constexpr size_t MostGroups = 20;

/// \p Mark notes on a part whether it is the one inside \p By.
static void split(Terms &T, SmallVector<LaneGroup> &Groups, Visits By,
                  function_ref<void(LaneGroup &, bool)> Mark) {
  for (const LaneGroup &Whole : std::exchange(Groups, {})) {
    for (const bool IsInside : {true, false}) {
      const auto Cut = [&](Bdd Lanes, Value Mask) {
        return IsInside ? T.Logic.both(Lanes, T.lanesOf(Mask))
                        : T.Logic.without(Lanes, T.lanesOf(Mask));
      };
      LaneGroup Part{Cut(Whole.Old, By.Old), Cut(Whole.New, By.New), Whole.Mask,
                     Whole.SetIn};
      if (Part.Old != Bdds::False || Part.New != Bdds::False)
        Mark(Groups.emplace_back(Part), IsInside);
    }
  }
}

SmallVector<LaneGroup> findLaneGroups(Terms &T, ArrayRef<Value> Fixed,
                                      ArrayRef<Visits> Varying,
                                      function_ref<Value(size_t)> Symbol) {
  SmallVector<LaneGroup> Groups(1);
  for (const Value Mask : Fixed) {
    split(T, Groups, {Mask, Mask}, [&](LaneGroup &Part, bool IsInside) {
      Part.Mask =
          T.make(Form::And, {Part.Mask, IsInside ? Mask : T.invert(Mask)});
    });
    if (Groups.size() > MostGroups)
      return {};
  }
  for (const auto [N, Mask] : enumerate(Varying)) {
    if (N == MostGroups)
      return {};
    split(T, Groups, Mask, [&](LaneGroup &Part, bool IsInside) {
      Part.SetIn |= IsInside ? 1U << N : 0;
    });
    if (Groups.size() > MostGroups)
      return {};
  }
  // Of the groups that no fixed mask tells apart, each takes what a symbol says
  // from the lanes that the earlier ones have left.
  for (MutableArrayRef<LaneGroup> Rest = Groups; !Rest.empty();) {
    Value Left = Rest.front().Mask;
    const MutableArrayRef<LaneGroup> Alike =
        Rest.take_while([&](const LaneGroup &G) { return G.Mask == Left; });
    Rest = Rest.drop_front(Alike.size());
    for (const auto [N, Group] : enumerate(Alike.drop_back())) {
      Group.Mask = T.make(Form::And, {Left, Symbol(N)});
      Left = T.make(Form::And, {Left, T.invert(Symbol(N))});
    }
    Alike.back().Mask = Left;
  }
  return Groups;
}

Value unionOfGroups(Terms &T, ArrayRef<LaneGroup> Groups, size_t Number) {
  Value Mask = Zeros;
  for (const LaneGroup &G : Groups)
    if ((G.SetIn >> Number & 1) != 0)
      Mask = T.make(Form::Or, {Mask, G.Mask});
  return Mask;
}

} // namespace coexec::validate
