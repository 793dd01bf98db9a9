//===- RotationSearch.cpp - The best order, rotated or not ----------------===//

#include "coexec/Schedule/Search/RotationSearch.h"
#include "coexec/Schedule/Search/Scorer.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec {

Decision findOrderOrRotation(const Region &Loop, const LoopShape &Shape,
                             Constrainer Constrain, SearchOptions Options) {
  const auto SearchAt = [&](const Cut &At) {
    if (At.Nodes.empty())
      return findOrder(Loop, Options);
    Region Problem = rotated(Loop, At);
    Constrain(Problem, At);
    Decision Found = findOrder(Problem, Options);
    Found.Rotation = At;
    return Found;
  };
  if (const Decision *Earlier = Options.Earlier) {
    Decision Found = SearchAt(Earlier->Rotation);
    Found.CyclesBefore = Earlier->CyclesBefore;
    Found.PeakBefore = Earlier->PeakBefore;
    return Found;
  }

  // Rotation doubles the loop's code, and must be worth that.
  constexpr double WorthTheCopy = 0.97;
  constexpr double Glance = 0.1;
  const unsigned MostCuts = Options.Level == Effort::Max ? 5 : 3;
  Options.Portion = Glance;
  Options.IsGlance = true;
  const Decision Plain = findOrder(Loop, Options);
  raw_ostream *Trace = std::exchange(Options.Trace, nullptr);
  Decision Best = Plain;
  double ToBeat = Plain.Cost * WorthTheCopy;
  const std::vector<Cut> Cuts = findCuts(Loop, Shape, Plain.Nodes, MostCuts);
  for (const Cut &At : Cuts) {
    Decision Found = SearchAt(At);
    // A rotation comes in with the plain loop's order.
    if (Found.Ordering == "incoming")
      Found.Ordering = Plain.Ordering;
    if (Trace)
      *Trace << formatv("  rotated by {0}, it costs {1:F1} against {2:F1}\n",
                        At.Nodes.size() - At.HeadBegin, Found.Cost, Plain.Cost);
    if (Found.Cost < ToBeat) {
      ToBeat = Found.Cost;
      Best = std::move(Found);
    }
  }
  Options.Portion = 1 - Glance * static_cast<double>(Cuts.size() + 1);
  Options.Earlier = &Best;
  Options.Resumes = true;
  Options.IsGlance = false;
  Decision Found = SearchAt(Best.Rotation);
  if (Found.rotates()) {
    const DependenceGraph G(Loop);
    const Liveness Live(Loop);
    Found.CyclesBefore = Scorer(G, Live).cycles(G.incomingOrder(), G.gpu());
    Found.PeakBefore = Live.peak(G.incomingOrder());
    if (Found.Ordering == "incoming")
      Found.Ordering = Best.Ordering;
  }
  return Found;
}

} // namespace coexec
