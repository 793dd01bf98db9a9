//===- GpusTest.cpp - Generic targets against their members ---------------===//

#include "coexec/Model/Gpu.h"
#include "coexec/Model/Targets.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/ADT/bit.h"
#include <algorithm>
#include <array>
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

/// Compares every field, so that none that is added later is left out.
template <typename Table> bool covers(const Table &Long, const Table &Short) {
  using Fields = std::array<uint8_t, sizeof(Table)>;
  return std::ranges::equal(bit_cast<Fields>(Long), bit_cast<Fields>(Short),
                            std::greater_equal());
}

void expectSafeOn(const Gpu &Generic, const Gpu &Member) {
  SCOPED_TRACE((Generic.Name + " on " + Member.Name).str());
  EXPECT_EQ(Generic.Isa, Member.Isa);
  for (const auto Limit :
       {&Gpu::VectorRegisters, &Gpu::MaxVgprs, &Gpu::MaxAgprs, &Gpu::MaxWaves,
        &Gpu::LdsBytes, &Gpu::MaxLdsCount})
    EXPECT_LE(Generic.*Limit, Member.*Limit);
  for (const auto Fault :
       {&Gpu::HasDualIssueParityFault, &Gpu::HasTransUseHazard,
        &Gpu::HasWideMadFault, &Gpu::HasHazardsIntoAccesses,
        &Gpu::FlatReturnsOutOfOrder, &Gpu::NeedsEntrySequence,
        &Gpu::HasPackedSelectorFault, &Gpu::HasF32ConstantsForBf16})
    EXPECT_GE(Generic.*Fault, Member.*Fault);
  EXPECT_TRUE(covers(Generic.Hazards, Member.Hazards));
  for (const MatrixTiming &Row : Generic.Matrix) {
    const auto *Same = find_if(Member.Matrix, [&](const MatrixTiming &Other) {
      return Other.Shapes == Row.Shapes;
    });
    ASSERT_NE(Same, Member.Matrix.end()) << Row.Shapes.str();
    EXPECT_TRUE(covers(Row.Hazards, Same->Hazards)) << Row.Shapes.str();
  }
}

TEST(Gpus, AGenericTargetIsSafeOnEachMember) {
  for (const Gpu &G : allGpus()) {
    EXPECT_EQ(isGeneric(G.Name), G.Name.ends_with("-generic")) << G.Name.str();
    EXPECT_EQ(membersOf(G).size(), std::max<size_t>(G.Members.size(), 1));
    for (const Gpu *Member : membersOf(G)) {
      ASSERT_TRUE(Member) << G.Name.str();
      expectSafeOn(G, *Member);
    }
  }
}

TEST(Gpus, LdsIsAWholeNumberOfGranules) {
  for (const Gpu &G : allGpus()) {
    ASSERT_GT(G.LdsGranule, 0) << G.Name.str();
    EXPECT_EQ(G.LdsBytes % G.LdsGranule, 0) << G.Name.str();
  }
}

TEST(Gpus, CodeRunsOnItsOwnGpuOrOnItsMembers) {
  EXPECT_TRUE(runsOn("gfx908", "gfx908"));
  EXPECT_TRUE(runsOn("gfx11-generic", "gfx1153"));
  EXPECT_FALSE(runsOn("gfx1153", "gfx11-generic"));
  EXPECT_TRUE(runsOn("gfx11-generic", "gfx1154"));
  EXPECT_FALSE(runsOn("gfx1250", "gfx1250-strict"));
  EXPECT_FALSE(runsOn("gfx1200", "gfx1201"));
  EXPECT_FALSE(runsOn("gfx12-generic", "gfx1250"));
}

} // namespace
