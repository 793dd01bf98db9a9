//===- SearchBenchmark.cpp - What the search costs ------------------------===//

#include "Regions.h"
#include "coexec/Schedule/List/Orderings.h"
#include "coexec/Schedule/Search/Scorer.h"
#include "coexec/Schedule/Search/Search.h"
#include <benchmark/benchmark.h>

using namespace coexec;

static void scoreOneOrder(benchmark::State &State) {
  Region R = test::gemmLoop(16);
  R.Waves.Groups = State.range(0);
  const DependenceGraph G(R);
  const Liveness Live(R);
  Scorer Scores(G, Live);
  const Order Nodes = G.incomingOrder();
  for ([[maybe_unused]] auto Round : State)
    benchmark::DoNotOptimize(Scores.score(Nodes));
  State.SetItemsProcessed(State.iterations() * G.size());
}
BENCHMARK(scoreOneOrder)->ArgName("waves")->Arg(1)->Arg(2)->Arg(4);

static void listSchedule(benchmark::State &State) {
  const Region R = test::randomRegion(1, State.range(0));
  const DependenceGraph G(R);
  const Liveness Live(R);
  ListScheduler Scheduler(G, Live);
  const Order Nodes = G.incomingOrder();
  for ([[maybe_unused]] auto Round : State)
    benchmark::DoNotOptimize(
        Scheduler.schedule({Nodes, Nodes, {0, G.size()}, {}}));
  State.SetComplexityN(State.range(0));
}
BENCHMARK(listSchedule)->RangeMultiplier(4)->Range(128, 32768)->Complexity();

static void wholeSearch(benchmark::State &State) {
  const Region R = test::randomRegion(1, State.range(0));
  for ([[maybe_unused]] auto Round : State)
    benchmark::DoNotOptimize(findOrder(R, {}));
  State.SetComplexityN(State.range(0));
}
BENCHMARK(wholeSearch)
    ->RangeMultiplier(4)
    ->Range(128, 32768)
    ->Unit(benchmark::kMillisecond)
    ->Complexity();
