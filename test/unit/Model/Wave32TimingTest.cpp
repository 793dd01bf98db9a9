//===- Wave32TimingTest.cpp - gfx1201 and gfx1250 against measurements ----===//
//
// docs/model.md credits those who measured these, as STUDY and TRACE.
//
//===----------------------------------------------------------------------===//

#include "coexec/Judge/Contestant.h"
#include "coexec/Object/Input.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

std::string times(unsigned Count, const std::string &Text) {
  std::string Repeated;
  while (Count-- > 0)
    Repeated += Text;
  return Repeated;
}

/// Clocks for each repeat of \p Pattern, whose instructions end in ';'. As on
/// the hardware, the difference of two lengths leaves out the start and end.
double clocks(StringRef Target, const std::string &Pattern,
              MemoryCondition Memory = MemoryCondition::Cached,
              const std::string &Setup = "") {
  const auto Whole = [&](unsigned Repeats) {
    std::string Text =
        ".type k,@function;k:;" + Setup + times(Repeats, Pattern) + "s_endpgm;";
    std::ranges::replace(Text, ';', '\n');
    const Contestant Function(
        cantFail(readKernels(MemoryBufferRef(Text, ""), {Target.str(), "", ""}))
            .Kernels.front(),
        {.Waves = 1});
    const KernelTiming &Timing = Function.timing();
    return Timing.cycles(Timing.trips(1), {Residency(), Memory});
  };
  constexpr unsigned Repeats = 40;
  return (Whole(2 * Repeats) - Whole(Repeats)) / Repeats;
}

struct Measurement {
  std::string Pattern;
  double Clocks;
};

void expectWithinAClock(StringRef Target, ArrayRef<Measurement> Measurements,
                        const std::string &Setup = "") {
  for (const Measurement &M : Measurements)
    EXPECT_NEAR(clocks(Target, M.Pattern, MemoryCondition::Cached, Setup),
                M.Clocks, 1.0)
        << M.Pattern;
}

constexpr char Add[] = "v_add_f32 v40, v41, v42;";
constexpr char Exp[] = "v_exp_f32 v43, v44;";
constexpr char Move[] = "s_mov_b32 s8, 0;";
constexpr char AwaitScalar[] = "s_wait_alu 0xfffe;";

TEST(Rdna4, VectorPatternsAreWithinAClock) {
  expectWithinAClock(
      "gfx1201",
      {{Add, 1},
       {"v_add_f32 v0, v0, v1;", 5},
       {"v_dot2_f32_f16 v0, v1, v2, v0;", 6},
       {"v_mul_lo_u32 v0, v1, v2;", 4},
       {"v_mul_lo_u32 v0, v0, v2;", 8},
       {"v_mad_co_u64_u32 v[0:1], null, v2, v3, v[0:1];", 7},
       {"v_lshlrev_b64 v[0:1], 1, v[2:3];", 2},
       {"v_lshlrev_b64 v[0:1], 1, v[0:1];", 6},
       {"v_add_f64 v[0:1], v[2:3], v[4:5];", 32},
       {Exp, 4},
       {"v_exp_f32 v0, v0;", 10},
       {Exp + times(3, Add), 4},
       {"v_mul_lo_u32 v0, v1, v2;" + times(1, Add), 5},
       {"v_dual_mul_f32 v0, v4, v8 :: v_dual_mul_f32 v1, v5, v9;", 1}});
}

TEST(Rdna4, ScalarPatternsAreWithinAClock) {
  const std::string Multiply = "s_mul_i32 s0, s0, s1;";
  const std::string ReadLane = "v_readfirstlane_b32 s0, v0;";
  const std::string Use = "v_add_nc_u32 v1, s0, v2;";
  const std::string Compare = "s_cmp_eq_u32 s0, s1;";
  expectWithinAClock(
      "gfx1201",
      {{Move, 1.19},
       {"s_add_co_i32 s0, s0, 1;", 2},
       {"s_mul_i32 s0, s1, s2;", 2},
       {Multiply, 3},
       {Multiply + AwaitScalar, 10},
       {Multiply + Use, 10},
       {ReadLane + Multiply + AwaitScalar + "v_add_nc_u32 v0, s0, v2;", 32},
       {ReadLane + "s_add_co_i32 s0, s0, 1;" + AwaitScalar +
            "v_mov_b32 v0, s0;",
        30},
       {"v_cmp_lt_f32 vcc_lo, s0, v0;s_and_b32 s0, vcc_lo, s1;" +
            times(1, AwaitScalar),
        25},
       {"s_branch 0;", 9},
       {Compare + "s_branch 0;", 16},
       {"s_add_co_i32 s0, s0, 1;" + Compare + "s_branch 0;", 20}});
}

TEST(Rdna4, MatrixPatternsAreWithinAClock) {
  const std::string F16 =
      "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7];";
  const std::string F8 =
      "v_wmma_f32_16x16x16_fp8_fp8 v[0:7], v[8:9], v[12:13], v[0:7];";
  expectWithinAClock(
      "gfx1201",
      {{F16, 16},
       {F8, 8},
       {"v_swmmac_f32_16x16x32_f16 v[0:7], v[8:11], v[12:19], v20;", 16},
       {"v_wmma_i32_16x16x32_iu4 v[0:7], v[8:9], v[12:13], v[0:7];", 8},
       {F16 + Add, 18},
       {F8 + Add, 10},
       {F16 + times(4, "v_nop;"), 21},
       {F16 + Exp, 22},
       {F8 + Exp, 14},
       {F16 + times(4, Exp), 34},
       {F16 + times(8, Move), 16},
       {F16 + times(16, Move), 17},
       {F16 + "s_branch 0;", 16},
       {F16 + "v_mov_b32 v40, v7;", 23},
       {F8 + "v_mov_b32 v40, v7;", 15},
       {F16 + "v_mov_b32 v8, v40;", 22},
       {F8 + "v_mov_b32 v8, v40;", 14}});
}

TEST(Rdna4, LdsPatternsAreWithinAClock) {
  const std::string Load = "ds_load_b32 v0, v0;s_wait_dscnt 0;";
  // The rates are for one of four busy SIMDs: 128 bytes a clock between them.
  expectWithinAClock("gfx1201",
                     {{Load, 32},
                      {"ds_load_b64 v[0:1], v8;s_wait_dscnt 0;", 34},
                      {"ds_load_b96 v[0:2], v8;s_wait_dscnt 0;", 37},
                      {"ds_load_b128 v[0:3], v8;s_wait_dscnt 0;", 38},
                      {Load + "v_add_nc_u32 v0, 0, v0;", 49},
                      {"ds_load_b32 v0, v8;", 4.06},
                      {"ds_load_b128 v[0:3], v8;", 16.03}});
}

TEST(Rdna4, MemoryIsWithinATenth) {
  const auto Expect = [](const std::string &Pattern, MemoryCondition Memory,
                         double Clocks) {
    EXPECT_NEAR(clocks("gfx1201", Pattern, Memory), Clocks, Clocks / 10)
        << Pattern;
  };
  using enum MemoryCondition;
  const std::string Wide = "global_load_b128 v[8:11], v20, s[0:1];";
  const std::string Chase = Wide + "s_wait_loadcnt 0;";
  Expect(Chase, Cached, 81);
  Expect(Chase, Typical, 242);
  Expect(Chase, Hbm, 515);
  Expect(Chase + Add, Cached, 98);
  Expect(Chase + "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], v[0:7];",
         Cached, 117);
  Expect("s_load_b32 s2, s[0:1], 0;s_wait_kmcnt 0;", Cached, 31);
  Expect("ds_store_b32 v0, v1;s_wait_dscnt 0;", Cached, 34);
  Expect("ds_store_b128 v0, v[4:7];s_wait_dscnt 0;", Cached, 40);
  // The whole card's bandwidth in TB/s, over 128 SIMDs at 3.2 GHz.
  const auto PerLoad = [](double Rate) { return 512 * 128 * 3.2e-3 / Rate; };
  Expect(Wide, Cached, PerLoad(19));
  Expect(Wide, Typical, PerLoad(8.7));
  Expect(Wide, Hbm, PerLoad(0.633));
}

constexpr char ExpertMode[] = "s_setreg_imm32_b32 hwreg(26, 0, 2), 2;";
constexpr char Read[] = "ds_load_b32 v50, v51;";
constexpr char Scaled[] = "v_wmma_scale_f32_32x16x128_f4 v[0:15], v[16:31], "
                          "v[32:39], v[0:15], v48, v49;";

TEST(Gfx1250, TracedGapsAreWithinAClock) {
  const std::string Product = Scaled;
  const std::string AwaitResults = "s_wait_alu depctr_va_vdst(0);";
  const std::string Met = "s_wait_dscnt 63;";
  expectWithinAClock(
      "gfx1250",
      {{Product, 8},
       {Product + times(8, Read), 2 + 8},
       {Product + times(5, Read) + Met, 2 + 5 + 3},
       {Product + times(5, Read) + Met + "s_wait_tensorcnt 2;", 2 + 5 + 3 + 1},
       {Product + AwaitResults + Read, 31 + 1},
       {Add + AwaitResults + Read, 18 + 1},
       {Read + times(1, "s_wait_alu depctr_vm_vsrc(0);"), 7},
       {"v_add_nc_u32 v0, s0, v1;" + times(1, Move), 7 + 1},
       {Move + times(1, "s_branch 0;"), 7 + 9},
       {Move + times(1, "tensor_load_to_lds s[12:15], s[16:23];"), 9 + 3}},
      ExpertMode);
}

TEST(Gfx1250, WmmasQueueOnlyIfTheKernelAsks) {
  const std::string Burst = times(8, Scaled) + times(20, Move);
  const std::string Asks = "s_setreg_imm32_b32 hwreg(26, 2, 1), 1;";
  const auto Clocks = [](const std::string &Pattern, const std::string &Setup) {
    return clocks("gfx1250", Pattern, MemoryCondition::Cached, Setup);
  };
  EXPECT_EQ(Clocks(Burst, ExpertMode), 7 * 8 + 2 + 20);
  // Three wait in the queue, and cover the scalar work.
  EXPECT_EQ(Clocks(Burst, ExpertMode + Asks), 8 * 8);
  EXPECT_EQ(Clocks(Burst + times(20, Move), ExpertMode + Asks), 4 * 8 + 2 + 40);
}

} // namespace
