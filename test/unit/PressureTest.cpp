//===- PressureTest.cpp - Register pressure and its budget ----------------===//

#include "Regions.h"
#include "coexec/Schedule/List/ListScheduler.h"
#include "coexec/Schedule/List/PressureLimiter.h"
#include "coexec/Schedule/List/SeedOrders.h"
#include <gtest/gtest.h>
#include <set>

using namespace coexec;
using namespace coexec::test;

namespace {

/// The textbook way: walk backward with the set of live registers.
int slowPeak(const Region &R, const Order &Nodes) {
  const auto Add = [](std::set<uint32_t> &To, const RegisterRange &Range) {
    for (uint32_t Register = Range.First; Register < Range.end(); ++Register)
      To.insert(Register);
  };
  std::set<uint32_t> Live;
  std::vector<std::set<uint32_t>> Defined(1);
  for (const RegisterRange &Range : R.Blocks[0].LiveIn)
    Add(Defined[0], Range);
  for (const NodeId N : Nodes) {
    Defined.push_back(Defined.back());
    for (const Operand &O : R.Code[N].Operands)
      if (O.writes())
        Add(Defined.back(), O.Registers);
  }
  for (const RegisterRange &Range : R.Blocks[0].LiveOut)
    Add(Live, Range);
  int Peak = 0;
  for (size_t P = Nodes.size(); P-- > 0;) {
    Peak = std::max<int>(Peak, llvm::count_if(Live, [&](uint32_t Register) {
                           return Defined[P + 1].contains(Register);
                         }));
    for (const Operand &O : R.Code[Nodes[P]].Operands)
      if (O.writes())
        Live.erase(Live.lower_bound(O.Registers.First),
                   Live.lower_bound(O.Registers.end()));
    for (const Operand &O : R.Code[Nodes[P]].Operands)
      if (!O.writes())
        Add(Live, O.Registers);
  }
  return Peak;
}

TEST(Liveness, RegistersOfATupleDieOneByOne) {
  const Gpu &G = *findGpu("gfx950");
  const Region R =
      regionOf(G,
               {instruction(G, "DS_READ_B128", vgprs(4, 4), vgprs(0)),
                instruction(G, Add, vgprs(0), {vgprs(4), vgprs(5)}),
                instruction(G, Add, vgprs(0), {vgprs(0), vgprs(6)})},
               false, {vgprs(0)});
  const Liveness Live(R);
  std::vector<uint32_t> ReadersLeft = Live.readerCounts();
  EXPECT_EQ(Live.entry().Vector, 1);
  EXPECT_EQ(Live.issue(0, ReadersLeft).Vector, 2); // Nothing reads v7.
  EXPECT_EQ(Live.issue(1, ReadersLeft).Vector, -1);
  EXPECT_EQ(Live.issue(2, ReadersLeft).Vector, -1);
}

TEST(Liveness, FilesCountAgainstTheirOwnLimits) {
  const Pressure Sum = Pressure::of(RegisterFile::Vgpr, 5) +
                       Pressure::of(RegisterFile::Agpr, 3) +
                       Pressure::of(RegisterFile::AnyVector, 2) +
                       Pressure::of(RegisterFile::Sgpr, 7);
  EXPECT_FALSE(Sum.exceeds({5, 3, 10, 7}));
  for (const Pressure &Limit : {Pressure{4, 3, 10, 7}, Pressure{5, 2, 10, 7},
                                Pressure{5, 3, 9, 7}, Pressure{5, 3, 10, 6}})
    EXPECT_EQ(Sum.excessOver(Limit), 1);
}

TEST(Liveness, AgreesWithABackwardWalkInAnyOrder) {
  for (unsigned Seed = 0; Seed < 300; ++Seed) {
    const Region R = randomRegion(Seed, 40);
    const DependenceGraph G(R);
    const Liveness Live(R);
    const Order Nodes =
        buildSeedOrder(static_cast<SeedKind>(Seed % 5), G, Live);
    EXPECT_EQ(Live.peak(Nodes).Vector,
              std::max<int>(slowPeak(R, Nodes), Live.entry().Vector))
        << "seed " << Seed;
  }
}

TEST(PressureLimiter, RefusesALoadThatLeavesNoRoomForTheRest) {
  const Region R = gemmLoop(2);
  const Liveness Live(R);
  const Order LowPressure{0, 2, 4, 3, 5, 1, 6, 7, 8};
  PressureLimiter Limiter(Live, LowPressure, Live.peak(LowPressure));
  EXPECT_TRUE(Limiter.fits(3));
  // There is room for it now, but then none for the two that come next.
  EXPECT_FALSE(Limiter.fits(1));
}

TEST(PressureLimiter, NoListScheduleExceedsItsReferenceOrBudget) {
  for (unsigned Seed = 0; Seed < 1000; ++Seed) {
    const Region R = randomRegion(Seed, 80);
    const DependenceGraph G(R);
    const Liveness Live(R);
    const Order Reference = buildSeedOrder(SeedKind::JustInTime, G, Live);
    const Order Nodes = ListScheduler(G, Live).schedule(
        {Reference, G.incomingOrder(), {0, G.size()}, {}});
    ASSERT_TRUE(G.isLegal(Nodes)) << "seed " << Seed;
    EXPECT_FALSE(Live.peak(Nodes).exceeds(R.Budget.max(Live.peak(Reference))))
        << "seed " << Seed;
  }
}

} // namespace
