//===- VerdictTest.cpp - Which of two builds of a function ships ----------===//

#include "coexec/Judge/Verdict.h"
#include "coexec/Object/Input.h"
#include "llvm/ADT/StringExtras.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

constexpr StringRef Product =
    "v_mfma_f32_16x16x16_f16 v[4:7], v[0:1], v[0:1], v[4:7];";
constexpr StatedLaunch OneWave{.Waves = 1};

std::string idle(unsigned Cycles) {
  std::string Text;
  for (; Cycles > 16; Cycles -= 16)
    Text += "s_nop 15;";
  return Text + "s_nop " + utostr(Cycles - 1) + ";";
}

/// One product, and \p Cycles in all.
std::string work(unsigned Cycles) { return Product.str() + idle(Cycles - 1); }

/// Its branch adds 5 cycles to \p Body.
std::string loop(const std::string &Body, StringRef Label = "top") {
  return (Label + ":;" + Body + "s_cbranch_vccz " + Label + ";").str();
}

/// An iteration takes \p Cycles.
std::string matrixLoop(unsigned Cycles, StringRef Label = "top") {
  return loop(work(Cycles - 5), Label);
}

Kernel assemble(const std::string &Body, const std::string &Target = "gfx942") {
  std::string Text = ".type k,@function;k:;" + Body + "s_endpgm;";
  std::ranges::replace(Text, ';', '\n');
  return cantFail(readKernels(MemoryBufferRef(Text, ""), {Target, "", ""}))
      .Kernels.front();
}

Verdict judge(const std::string &Ours, const std::string &Theirs,
              const StatedLaunch &Stated = OneWave,
              Criterion By = Criterion::Model) {
  return compare({assemble(Ours), Stated}, {assemble(Theirs), Stated}, By);
}

TEST(Verdict, TheGainIsTheWholeKernels) {
  const std::string Around = idle(803);
  const Verdict Judged =
      judge(Around + matrixLoop(50), Around + matrixLoop(100));
  EXPECT_EQ(Judged.Objection, "");
  EXPECT_EQ(Judged.Theirs.KernelCycles, 800 + 32 * 100);
  EXPECT_EQ(Judged.Ours.KernelCycles, 800 + 32 * 50);
  EXPECT_NEAR(Judged.Gain.value_or(0), 4000.0 / 2400, 1e-9);
}

TEST(Verdict, AKernelWithNoLoopIsJudged) {
  EXPECT_EQ(judge(work(80), work(100)).Objection, "");
  EXPECT_TRUE(judge(work(100), work(100)).IsTie);
  EXPECT_EQ(judge(work(199), work(99)).Objection,
            "under cached memory the kernel takes 200 modelled cycles, against "
            "100");
}

TEST(Verdict, AGainWithoutMatrixWorkIsChance) {
  EXPECT_TRUE(judge(idle(50), idle(100)).IsTie);
}

TEST(Verdict, AGainMustExceedTheModelsNoise) {
  EXPECT_EQ(judge(matrixLoop(198), matrixLoop(201)).Objection, "");
  EXPECT_EQ(judge(matrixLoop(199), matrixLoop(200)).Objection, TieObjection);
}

TEST(Verdict, AnUnconfirmedModelNeedsAGainAboveItsError) {
  const auto Judge = [](const std::string &Target, const std::string &Matrix,
                        unsigned Ours, unsigned Theirs) {
    const auto Build = [&](unsigned Cycles) {
      return assemble(Matrix + idle(Cycles - 2), Target);
    };
    return compare({Build(Ours), OneWave}, {Build(Theirs), OneWave},
                   Criterion::Model);
  };
  const std::string Mfma =
      "v_mfma_f32_16x16x16f16 v[4:7], v[0:1], v[0:1], v[4:7];";
  const struct {
    std::string Target, Matrix;
    unsigned Percent;
  } Margins[] = {
      {"gfx950", Mfma, 1},
      {"gfx90a", Mfma, 5},
      {"gfx1250", "v_wmma_f32_16x16x32_f16 v[8:15], v[0:7], v[0:7], 0;", 5},
      {"gfx1201", "v_wmma_f32_16x16x16_f16 v[8:15], v[0:3], v[0:3], 0;", 20},
      {"gfx1151", "v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], 0;", 20}};
  for (const auto &[Target, Matrix, Percent] : Margins) {
    SCOPED_TRACE(Target);
    EXPECT_EQ(Judge(Target, Matrix, 1000, 1003 + 10 * Percent).Objection, "");
    EXPECT_TRUE(Judge(Target, Matrix, 1000, 997 + 10 * Percent).IsTie);
    // A loss counts from the noise on, whatever the margin.
    const Verdict Slower = Judge(Target, Matrix, 1020, 1000);
    EXPECT_FALSE(Slower.IsTie || Slower.takesOurs());
  }
}

TEST(Verdict, LoopsArePairedInTheOrderInWhichTheyRun) {
  const std::string SecondLaidOutFirst = "s_branch a;" + matrixLoop(90, "b") +
                                         "s_endpgm;" + matrixLoop(500, "a") +
                                         "s_branch b;";
  const std::string Theirs = matrixLoop(900, "a") + matrixLoop(100, "b");
  EXPECT_EQ(judge(SecondLaidOutFirst, Theirs).Objection, "");
  EXPECT_EQ(
      judge(SecondLaidOutFirst, matrixLoop(100, "a") + matrixLoop(900, "b"))
          .Objection,
      "under cached memory a loop takes 500 modelled cycles, against 100");
}

TEST(Verdict, NoLoopPaysForAnother) {
  EXPECT_EQ(
      judge(matrixLoop(500, "a") + matrixLoop(102, "b"),
            matrixLoop(900, "a") + matrixLoop(100, "b"))
          .Objection,
      "under cached memory a loop takes 102 modelled cycles, against 100");
}

TEST(Verdict, AGainOutsideALoopBuysNoLossInIt) {
  EXPECT_TRUE(judge(matrixLoop(201), idle(2000) + matrixLoop(200)).IsTie);
  EXPECT_EQ(judge(matrixLoop(200), idle(2000) + matrixLoop(200)).Objection, "");
}

TEST(Verdict, ALoopWithoutMatrixWorkMayLoseOneCycle) {
  const std::string Theirs = loop(idle(6), "copy") + matrixLoop(100);
  EXPECT_EQ(judge(loop(idle(7), "copy") + matrixLoop(70), Theirs).Objection,
            "");
  EXPECT_EQ(judge(loop(idle(8), "copy") + matrixLoop(70), Theirs).Objection,
            "under cached memory a loop takes 13 modelled cycles, against 11");
}

TEST(Verdict, AWinnerLosesAtNoTripCountThatIsLeftOpen) {
  const std::string Ours = idle(103) + matrixLoop(80);
  const std::string Theirs = idle(3) + matrixLoop(100);
  EXPECT_EQ(judge(Ours, Theirs).Objection,
            "with 4 trips, under cached memory the kernel takes 420 modelled "
            "cycles, against 400");
  StatedLaunch Stated = OneWave;
  Stated.Trips = TripRange::parse("8-128");
  EXPECT_EQ(judge(Ours, Theirs, Stated).Objection, "");
}

TEST(Verdict, UnrolledAndPeeledLoopsDoTheSameWork) {
  const std::string Theirs = matrixLoop(100);
  const Verdict Unrolled = judge(loop(work(90) + work(85)), Theirs);
  EXPECT_EQ(Unrolled.Ours.LoopCycles, 90);
  EXPECT_EQ(Unrolled.Ours.KernelMatrixCycles, 32 * 4);
  EXPECT_EQ(Unrolled.Ours.KernelCycles, 16 * 180 - 3);
  const Verdict Peeled = judge(work(120) + matrixLoop(90), Theirs);
  EXPECT_EQ(Peeled.Ours.KernelMatrixCycles, 32 * 4);
  EXPECT_EQ(Peeled.Ours.KernelCycles, 120 + 31 * 90 - 3);
}

TEST(Verdict, ANestIsComparedWithTheLoopThatUnrollsIt) {
  const std::string Nest =
      "outer:;s_mov_b32 s0, 0;inner:;" + work(50) +
      "s_add_i32 s0, s0, 1;s_cmp_lt_i32 s0, 2;s_cbranch_scc1 inner;"
      "s_cbranch_vccz outer;";
  EXPECT_EQ(judge(loop(work(50) + work(50)), Nest).Objection, "");
  EXPECT_NE(judge(loop(work(70) + work(70)), Nest).Objection, "");
}

TEST(Verdict, LoopsThatCannotBePairedHaveNoGain) {
  const Verdict Judged =
      judge(matrixLoop(20, "a") + matrixLoop(20, "b"), matrixLoop(100));
  EXPECT_EQ(Judged.Objection, "its loops differ");
  EXPECT_FALSE(Judged.Gain);
}

TEST(Verdict, AnAlternativeLoopCanWin) {
  const auto With = [](unsigned Cycles) {
    return "s_cbranch_scc1 other;" + loop(work(50) + work(50)) + "s_endpgm;" +
           matrixLoop(Cycles, "other");
  };
  EXPECT_EQ(judge(With(50), With(100)).Objection, "");
  EXPECT_NE(judge(With(100), With(50)).Objection, "");
}

TEST(Verdict, AGainUnderOneKindOfMemoryBuysNoLossUnderAnother) {
  const std::string Load = "global_load_dwordx4 v[8:11], v[2:3], off;";
  const std::string Ours =
      loop(Load + Load + Load + Load + "s_waitcnt vmcnt(0);" + work(10));
  const auto Cycles =
      static_cast<unsigned>(figuresOf({assemble(Ours), OneWave}).LoopCycles);
  const std::string Objection = judge(Ours, matrixLoop(Cycles + 20)).Objection;
  EXPECT_TRUE(StringRef(Objection).starts_with("under hbm memory a loop"))
      << Objection;
}

TEST(Verdict, ALoopMayLoseUnderStressOnlyWhatItGains) {
  const std::string Read = "ds_read_b32 v8, v2;s_waitcnt lgkmcnt(0);";
  const std::string Ours = loop(Read + Read + work(10));
  const auto Cycles =
      static_cast<unsigned>(figuresOf({assemble(Ours), OneWave}).LoopCycles);
  EXPECT_EQ(judge(Ours, matrixLoop(Cycles + 2)).Objection,
            "a loop loses more under stressed latencies than it gains");
  EXPECT_EQ(judge(Ours, matrixLoop(2 * Cycles)).Objection, "");
}

TEST(Verdict, SpeedBuysNoScratchAndNoWave) {
  const Contestant Theirs(assemble(matrixLoop(100)), {});
  Kernel Ours = assemble(matrixLoop(20));
  Ours.ScratchBytes = 4;
  EXPECT_EQ(compare({Ours, {}}, Theirs).Objection,
            "it needs 4 bytes of scratch, against 0");
  Ours.ScratchBytes = 0;
  Ours.VectorRegisters = 128;
  EXPECT_EQ(compare({Ours, {}}, Theirs).Objection,
            "it fits 4 waves, against 8");
}

TEST(Verdict, RightComesBeforeFast) {
  const std::string Unawaited = "ds_read_b32 v8, v2;v_mov_b32 v9, v8;";
  const Verdict Added = judge(Unawaited + matrixLoop(50), matrixLoop(100),
                              OneWave, Criterion::SafetyOnly);
  EXPECT_TRUE(Added.IsUnsafe);
  EXPECT_FALSE(Added.takesOurs());

  const Verdict Mends = judge(matrixLoop(100), Unawaited + matrixLoop(50));
  EXPECT_TRUE(Mends.takesOurs());
  EXPECT_NE(Mends.Mended, "");
  EXPECT_NE(Mends.Cost, "");
  EXPECT_EQ(Mends.Violation, "");

  const Verdict Shared =
      judge(Unawaited + matrixLoop(50), Unawaited + matrixLoop(100));
  EXPECT_TRUE(Shared.takesOurs());
  EXPECT_NE(Shared.Violation, "");
}

TEST(Verdict, AMeasurementOutweighsTheModel) {
  const Verdict Judged =
      judge(matrixLoop(100), matrixLoop(50), OneWave, Criterion::SafetyOnly);
  EXPECT_TRUE(Judged.takesOurs());
  EXPECT_NE(Judged.Cost, "");
}

TEST(TripRange, IsACountOrARange) {
  const auto Parse = [](StringRef Text) {
    const TripRange Range = TripRange::parse(Text).value_or(TripRange{0, 0});
    return std::pair(Range.Least, Range.Likeliest);
  };
  EXPECT_EQ(Parse("7"), std::pair(7U, 7U));
  EXPECT_EQ(Parse("4 - 64"), std::pair(4U, 16U));
  EXPECT_EQ(Parse("1000000"), std::pair(1000000U, 1000000U));
  for (const StringRef Bad :
       {"", "0", "-4", "4-", "8-4", "1000001", "x", "1-2-3"})
    EXPECT_EQ(Parse(Bad), std::pair(0U, 0U)) << Bad.str();
}

} // namespace
