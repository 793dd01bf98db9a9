//===- ScalarValuesTest.cpp - Constants through real scalar code ----------===//

#include "coexec/Code/ScalarValues.h"
#include "coexec/Object/Input.h"
#include <gtest/gtest.h>

using namespace coexec;
using namespace llvm;

namespace {

/// \p Body has ';' between its lines.
verify::FinalCode assemble(StringRef Body, StringRef GpuName = "gfx942") {
  std::string Text = (".type k,@function;k:;" + Body + ";s_endpgm;").str();
  std::ranges::replace(Text, ';', '\n');
  return cantFail(
             readKernels(MemoryBufferRef(Text, ""), {GpuName.str(), "", ""}))
      .Kernels.front()
      .Final;
}

/// What s0 holds after \p Body.
ScalarValue resultOf(StringRef Body, StringRef GpuName = "gfx942") {
  const verify::FinalCode Code = assemble(Body, GpuName);
  ScalarValues Values(*Code.Target);
  for (const verify::FinalInstruction &I : Code.Instructions)
    Values.execute(I);
  return Values.read(verify::Registers::whole(verify::Registers::FirstSgpr));
}

ScalarValue sccOf(StringRef Body) {
  return resultOf((Body + ";s_cselect_b32 s0, 1, 0").str());
}

/// How often the one loop of \p Body runs; 0 if that is not known.
unsigned tripsOf(StringRef Body, StringRef GpuName = "gfx942") {
  const verify::FinalCode Code = assemble(Body, GpuName);
  ScalarValues Values(*Code.Target);
  unsigned Trips = 1;
  for (unsigned Index = 0; Index < Code.size() && Trips < 10000;) {
    const verify::FinalInstruction &I = Code[Index++];
    Values.execute(I);
    if (I.Target == verify::FinalInstruction::NoTarget)
      continue;
    if (Values.isTaken(I) != true)
      return Values.isTaken(I) == false ? Trips : 0;
    Index = I.Target;
    ++Trips;
  }
  return 0;
}

TEST(ScalarValues, Computes) {
  const std::pair<StringRef, int32_t> Cases[] = {
      {"s_movk_i32 s0, 0xff00", -256},
      {"s_mov_b32 s0, 5;s_addk_i32 s0, 0xff00", -251},
      {"s_mov_b32 s0, 5;s_mulk_i32 s0, 0x100", 1280},
      {"s_sub_i32 s0, 3, 10", -7},
      {"s_mul_i32 s0, -3, 10", -30},
      {"s_min_i32 s0, -3, 10", -3},
      {"s_min_u32 s0, -3, 10", 10},
      {"s_max_i32 s0, -3, 10", 10},
      {"s_max_u32 s0, -3, 10", -3},
      {"s_lshl_b32 s0, 3, 34", 12},
      {"s_lshr_b32 s0, -16, 28", 15},
      {"s_ashr_i32 s0, -16, 2", -4},
      {"s_lshl_b64 s[2:3], 3, 33;s_mov_b32 s0, s3", 6},
      {"s_and_b32 s0, 12, 10", 8},
      {"s_andn2_b32 s0, 12, 10", 4},
      {"s_or_b32 s0, 12, 10", 14},
      {"s_xor_b32 s0, 12, 10", 6},
      {"s_sext_i32_i16 s0, 0x18000", -32768},
      {"s_add_u32 s1, -1, 1;s_addc_u32 s0, 4, 0", 5},
      {"s_sub_u32 s1, 0, 1;s_subb_u32 s0, 4, 0", 3}};
  for (const auto &[Body, Wanted] : Cases)
    EXPECT_EQ(resultOf(Body), Wanted) << Body.str();
}

TEST(ScalarValues, SetsScc) {
  const std::pair<StringRef, bool> Cases[] = {
      {"s_cmp_lt_i32 -1, 1", true},
      {"s_cmp_lt_u32 -1, 1", false},
      {"s_cmp_le_i32 2, 2", true},
      {"s_cmp_gt_i32 2, 2", false},
      {"s_cmp_ge_u32 2, 2", true},
      {"s_mov_b32 s1, -1;s_cmpk_eq_i32 s1, 0xffff", true},
      {"s_mov_b32 s1, -1;s_cmpk_eq_u32 s1, 0xffff", false},
      {"s_lshl_b64 s[2:3], 1, 32;s_cmp_lg_u64 s[2:3], 0", true},
      {"s_add_i32 s1, -1, 1", false},
      {"s_add_i32 s1, 0x7fffffff, 1", true},
      {"s_lshl_b32 s1, 2, 31", false},
      {"s_cmp_eq_u32 0, 0;s_mul_i32 s1, 0, 0", true}};
  for (const auto &[Body, Wanted] : Cases)
    EXPECT_EQ(sccOf(Body), Wanted ? 1 : 0) << Body.str();
}

TEST(ScalarValues, ForgetsWhatItCannotFollow) {
  for (const StringRef Body : {"s_mov_b32 s0, 1;s_load_dword s0, s[2:3], 0",
                               "s_mov_b32 s0, 1;v_readfirstlane_b32 s0, v0",
                               "s_mov_b32 s0, 1;s_swappc_b64 s[0:1], s[2:3]",
                               "s_add_u32 s1, s5, 1;s_addc_u32 s0, 4, 0",
                               "s_mov_b32 s1, 1;s_sub_i32 s0, ttmp0, s1",
                               "s_mov_b32 s0, elsewhere@abs32@lo"})
    EXPECT_EQ(resultOf(Body), std::nullopt) << Body.str();
}

TEST(ScalarValues, CountsTheTripsOfLlvmsLoops) {
  EXPECT_EQ(tripsOf("s_movk_i32 s0, 0xffc0;top:;s_add_i32 s0, s0, 64;"
                    "s_cmpk_lt_u32 s0, 0x7c0;s_cbranch_scc1 top"),
            32U);
  EXPECT_EQ(tripsOf("s_mov_b64 s[0:1], -16;top:;s_add_u32 s0, s0, 4;"
                    "s_addc_u32 s1, s1, 0;s_cmp_eq_u64 s[0:1], 8;"
                    "s_cselect_b64 s[2:3], -1, 0;"
                    "s_andn2_b64 vcc, exec, s[2:3];s_cbranch_vccnz top"),
            6U);
  EXPECT_EQ(tripsOf("s_mov_b64 s[0:1], 0;top:;s_add_nc_u64 s[0:1], s[0:1], 2;"
                    "s_cmp_eq_u64 s[0:1], 10;s_cbranch_scc0 top",
                    "gfx1250"),
            5U);
  EXPECT_EQ(tripsOf("top:;s_add_i32 s0, s0, 1;s_cmp_lt_i32 s0, 4;"
                    "s_cbranch_scc1 top"),
            0U);
}

TEST(FinalInstruction, KeepsModifiersAndConstants) {
  const verify::FinalCode Code =
      assemble("v_add_f32 v0, -v1, 2.0;ds_read_b32 v0, v1 offset:48");
  const auto Has = [](const verify::FinalInstruction &I, int64_t Wanted) {
    return any_of(I.Inst, [&](const MCOperand &Operand) {
      return Operand.isImm() && Operand.getImm() == Wanted;
    });
  };
  constexpr int64_t Negated = 1;
  EXPECT_TRUE(Has(Code[0], Negated));
  EXPECT_TRUE(Has(Code[0], bit_cast<int32_t>(2.0F)));
  EXPECT_TRUE(Has(Code[1], 48));
}

} // namespace
