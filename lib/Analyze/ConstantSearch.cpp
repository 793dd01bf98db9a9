//===- ConstantSearch.cpp - The constants with the least error ------------===//

#include "coexec/Analyze/ConstantSearch.h"
#include "coexec/Model/ModelFile.h"
#include <cmath>
#include <set>

using namespace llvm;

namespace coexec {
namespace {

/// The ladder of factors, each tried in both directions.
constexpr double Factors[] = {1.01, 1.02, 1.04, 1.08, 1.15, 1.25, 1.4,
                              1.65, 2,    2.5,  3.2,  4,    6,    8};
/// To double a constant, the error must fall by this share of the time.
/// Further doublings cost more, so that where latency or bandwidth would
/// explain a time alike, both move a little.
constexpr double PriceOfDoubling = 0.01;

constexpr unsigned MaxRounds = 24;

/// log2 of \p Ratio, which is at least 1, with straight lines between the
/// powers of two. Unlike std::log2, it gives the same bits with every C
/// library.
double doublings(double Ratio) {
  int Exponent = 0;
  const double Fraction = std::frexp(Ratio, &Exponent);
  return Exponent + 2 * Fraction - 2;
}

class Search {
public:
  Search(const Gpu &Start, ArrayRef<Freedom> Freedoms,
         function_ref<double(const Gpu &)> ErrorUnder,
         function_ref<bool()> IsOutOfTime)
      : Start(Start), Freedoms(Freedoms), ErrorUnder(ErrorUnder),
        IsOutOfTime(IsOutOfTime) {}

  Gpu run() {
    Best = Start;
    BestCost = costOf(Start);
    for (unsigned Round = 0; Round < MaxRounds; ++Round) {
      const Gpu From = Best;
      const double CostBefore = BestCost;
      for (const Freedom &F : Freedoms)
        tryMoves(From, F);
      if (BestCost == CostBefore)
        tryExchanges(From);
      if (BestCost == CostBefore)
        break;
    }
    return Best;
  }

private:
  double costOf(const Gpu &G) {
    double Cost = ErrorUnder(G);
    for (const Freedom &F : Freedoms) {
      const ModelConstant &C = modelConstant(F.Name);
      const auto [Low, High] = std::minmax({C.of(G), C.of(Start)});
      const double Far = doublings((High + 1.0) / (Low + 1.0));
      Cost += PriceOfDoubling * Far * (Far + 1) / 2;
    }
    return Cost;
  }

  void tryMoves(const Gpu &From, const Freedom &F) {
    const ModelConstant &C = modelConstant(F.Name);
    const int Now = C.of(From);
    const auto [Least, Most] = F.rangeOn(Start);
    std::set<int> Values = {Now - 1, Now + 1, C.of(Start)};
    for (const double Factor : Factors)
      for (const double Value : {Now * Factor, Now / Factor})
        Values.insert(static_cast<int>(std::lround(Value)));
    for (const int Value : Values) {
      if (IsOutOfTime && IsOutOfTime())
        return;
      if (Value == Now || Value < Least || Value > Most)
        continue;
      Gpu Moved = From;
      C.set(Moved, Value);
      if (const double Cost = costOf(Moved); Cost < BestCost) {
        Best = Moved;
        BestCost = Cost;
      }
    }
  }

  /// An early move may have given one constant the time that is another's. No
  /// single move undoes that, so each goes back, wholly or in part, while
  /// another moves.
  void tryExchanges(const Gpu &From) {
    for (const Freedom &Undone : Freedoms) {
      const ModelConstant &C = modelConstant(Undone.Name);
      const int Moved = C.of(From) - C.of(Start);
      for (const int Back : std::set{Moved, Moved / 2, Moved / 4}) {
        Gpu Without = From;
        C.set(Without, C.of(From) - Back);
        for (const Freedom &F : Freedoms)
          if (Back != 0 && &F != &Undone)
            tryMoves(Without, F);
      }
    }
  }

  const Gpu &Start;
  ArrayRef<Freedom> Freedoms;
  function_ref<double(const Gpu &)> ErrorUnder;
  function_ref<bool()> IsOutOfTime;
  Gpu Best;
  double BestCost = 0;
};

} // namespace

std::pair<int, int> Freedom::rangeOn(const Gpu &G) const {
  const ModelConstant &C = modelConstant(Name);
  const int Table = C.of(*findGpu(G.Name));
  return {std::max<int>(C.Least, std::ceil(Least * Table)),
          std::min<int>(C.Most, std::floor(Most * Table))};
}

Gpu searchConstants(const Gpu &Start, ArrayRef<Freedom> Freedoms,
                    function_ref<double(const Gpu &)> ErrorUnder,
                    function_ref<bool()> IsOutOfTime) {
  return Search(Start, Freedoms, ErrorUnder, IsOutOfTime).run();
}

} // namespace coexec
