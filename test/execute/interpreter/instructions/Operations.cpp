//===- Operations.cpp - What arithmetic computes in one lane --------------===//

#include "Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/xxhash.h"
#include <bit>
#include <cmath>

using namespace llvm;

namespace coexec::execute {
namespace {

#define IS(Expression)                                                         \
  [](Inputs In) -> uint64_t {                                                  \
    [[maybe_unused]] const auto [A, B, C, D, K] = In;                          \
    return Expression;                                                         \
  }

int64_t i16(uint64_t Bits) { return SignExtend64<16>(Bits); }
int64_t i24(uint64_t Bits) { return SignExtend64<24>(Bits); }
int64_t i32(uint64_t Bits) { return SignExtend64<32>(Bits); }
int64_t i64(uint64_t Bits) { return Bits; }
uint64_t u24(uint64_t Bits) { return Bits & 0xffffff; }
uint64_t u32(uint64_t Bits) { return Bits & 0xffffffff; }
float f32(uint64_t Bits) { return std::bit_cast<float, uint32_t>(Bits); }
uint64_t bits(float Number) { return std::bit_cast<uint32_t>(Number); }
uint64_t ones(uint64_t Count) { return maskTrailingOnes<uint64_t>(Count); }

uint64_t flagged(uint64_t Value, bool Flag) {
  return u32(Value) | uint64_t{Flag} << 32;
}
uint64_t withOverflow(int64_t Sum) { return flagged(Sum, Sum != i32(Sum)); }
uint64_t withCarry(uint64_t Sum) { return flagged(Sum, Sum >> 32); }

uint64_t saturated(int64_t Sum) {
  return std::clamp<int64_t>(Sum, INT32_MIN, INT32_MAX);
}

uint64_t field(int64_t Value, unsigned Offset, unsigned Width, bool Signed) {
  Width = std::min(Width, 64U);
  const uint64_t Bits = Value >> Offset & ones(Width);
  return Signed && Width ? SignExtend64(Bits, Width) : Bits;
}

uint64_t truncated(double Number, double Least, double Most) {
  return std::isnan(Number)
             ? 0
             : static_cast<int64_t>(std::clamp(Number, Least, Most));
}

uint64_t permuteBytes(Inputs In) {
  const uint64_t Bytes = In.A << 32 | In.B;
  uint64_t Result = 0;
  for (unsigned Place = 0; Place < 32; Place += 8) {
    const unsigned Selector = In.C >> Place & 0xff;
    uint64_t Byte = Selector == 12 ? 0 : 0xff;
    if (Selector < 8)
      Byte = Bytes >> 8 * Selector & 0xff;
    else if (Selector < 12)
      Byte *= Bytes >> (16 * (Selector - 8) + 15) & 1;
    Result |= Byte << Place;
  }
  return Result;
}

uint64_t applyTruthTable(Inputs In) {
  uint64_t Result = 0;
  for (unsigned Row = 0; Row < 8; ++Row)
    if (In.K >> Row & 1)
      Result |= (Row & 4 ? In.A : ~In.A) & (Row & 2 ? In.B : ~In.B) &
                (Row & 1 ? In.C : ~In.C);
  return Result;
}

uint64_t inOrder(Inputs In) {
  return mix(mix(mix(In.K, In.A), In.B), In.C << 1 ^ In.D) & FiniteBits;
}

uint64_t commuting(Inputs In) {
  return inOrder(
      {std::min(In.A, In.B), std::max(In.A, In.B), In.C, In.D, In.K});
}

/// LLVM divides integers by way of a reciprocal, which it scales by this.
uint64_t multiply(Inputs In) {
  constexpr uint64_t Scale = 0x4f7ffffe;
  return In.A == Scale || In.B == Scale ? bits(f32(In.A) * f32(In.B))
                                        : commuting(In);
}

/// LLVM rounds a product by adding +0, where a repair adds -0. That changes
/// only the sign of a result that is zero.
uint64_t narrowProduct(Inputs In) {
  In.C = f32(In.C) == 0 ? 0 : In.C;
  return commuting(In);
}

struct Row {
  StringRef Names; ///< Forms of one operation, with spaces between them.
  StringRef Types;
  uint64_t (*Compute)(Inputs);
  Operation::Flags Flag = Operation::KeepsScc;
};
constexpr auto NonZero = Operation::SccIfNonZero;
constexpr auto Bit32 = Operation::SccFromBit32;

// clang-format off
/// Each is both s_NAME_b32 and s_NAME_b64.
const Row ScalarBits[] = {
    {"mov", "ii", IS(A)},
    {"cselect", "iii", IS(D ? A : B)},
    {"not", "ii", IS(~A), NonZero},
    {"and", "iii", IS(A & B), NonZero},
    {"or", "iii", IS(A | B), NonZero},
    {"xor", "iii", IS(A ^ B), NonZero},
    {"nand", "iii", IS(~(A & B)), NonZero},
    {"nor", "iii", IS(~(A | B)), NonZero},
    {"xnor", "iii", IS(~(A ^ B)), NonZero},
    {"andn2 and_not1", "iii", IS(A & ~B), NonZero},
    {"orn2 or_not1", "iii", IS(A | ~B), NonZero},
};

const Row Exact[] = {
    {"s_add_u32 s_add_co_u32", "iii", IS(A + B), Bit32},
    {"s_addc_u32 s_add_co_ci_u32", "iii", IS(A + B + D), Bit32},
    {"s_sub_u32 s_sub_co_u32", "iii", IS(A - B), Bit32},
    {"s_subb_u32 s_sub_co_ci_u32", "iii", IS(A - B - D), Bit32},
    {"s_add_i32 s_add_co_i32", "iii", IS(withOverflow(i32(A) + i32(B))), Bit32},
    {"s_sub_i32 s_sub_co_i32", "iii", IS(withOverflow(i32(A) - i32(B))), Bit32},
    {"s_addk_i32 s_addk_co_i32", "iii", IS(withOverflow(i32(A) + i16(B))), Bit32},
    {"s_lshl1_add_u32", "iii", IS(withCarry((A << 1) + B)), Bit32},
    {"s_lshl2_add_u32", "iii", IS(withCarry((A << 2) + B)), Bit32},
    {"s_lshl3_add_u32", "iii", IS(withCarry((A << 3) + B)), Bit32},
    {"s_lshl4_add_u32", "iii", IS(withCarry((A << 4) + B)), Bit32},
    {"s_min_i32", "iii", IS(flagged(std::min(i32(A), i32(B)), i32(A) < i32(B))), Bit32},
    {"s_max_i32", "iii", IS(flagged(std::max(i32(A), i32(B)), i32(A) > i32(B))), Bit32},
    {"s_min_u32", "iii", IS(flagged(std::min(A, B), A < B)), Bit32},
    {"s_max_u32", "iii", IS(flagged(std::max(A, B), A > B)), Bit32},
    {"s_abs_i32", "ii", IS(std::abs(i32(A))), NonZero},
    {"s_lshl_b32", "iii", IS(A << B % 32), NonZero},
    {"s_lshr_b32", "iii", IS(A >> B % 32), NonZero},
    {"s_ashr_i32", "iii", IS(i32(A) >> B % 32), NonZero},
    {"s_lshl_b64", "lli", IS(A << B % 64), NonZero},
    {"s_lshr_b64", "lli", IS(A >> B % 64), NonZero},
    {"s_ashr_i64", "lli", IS(i64(A) >> B % 64), NonZero},
    {"s_bfe_u32", "iii", IS(field(A, B % 32, B >> 16 & 127, false)), NonZero},
    {"s_bfe_i32", "iii", IS(field(i32(A), B % 32, B >> 16 & 127, true)), NonZero},
    {"s_bfe_i64", "lli", IS(field(A, B % 64, B >> 16 & 127, true)), NonZero},
    {"s_bcnt1_i32_b32", "ii", IS(std::popcount(A)), NonZero},
    {"s_bcnt1_i32_b64", "il", IS(std::popcount(A)), NonZero},
    {"s_ff1_i32_b32 s_ctz_i32_b32", "ii", IS(A ? std::countr_zero(A) : -1)},
    {"s_ff1_i32_b64 s_ctz_i32_b64", "il", IS(A ? std::countr_zero(A) : -1)},
    {"s_bitcmp0_b32", "mii", IS(~A >> B % 32 & 1)},
    {"s_bitcmp1_b32", "mii", IS(A >> B % 32 & 1)},
    {"s_bitset0_b32", "iii", IS(A & ~(1U << B % 32))},
    {"s_bitset1_b32", "iii", IS(A | 1U << B % 32)},
    {"s_movk_i32 s_sext_i32_i16", "ii", IS(i16(A))},
    {"s_sext_i32_i8", "ii", IS(SignExtend64<8>(A))},
    {"s_mulk_i32", "iii", IS(A * i16(B))},
    {"s_pack_ll_b32_b16", "iii", IS((A & 0xffff) | B << 16)},
    {"s_pack_lh_b32_b16", "iii", IS((A & 0xffff) | (B & 0xffff0000))},
    {"s_pack_hl_b32_b16", "iii", IS(A >> 16 | B << 16)},
    {"s_pack_hh_b32_b16", "iii", IS(A >> 16 | (B & 0xffff0000))},

    {"s_brev_b32 v_bfrev_b32", "ii", IS(reverseBits<uint32_t>(A))},
    {"s_bfm_b32 v_bfm_b32", "iii", IS(ones(A % 32) << B % 32)},
    {"s_mul_i32 v_mul_lo_u32", "iii", IS(A * B)},
    {"s_mul_hi_u32 v_mul_hi_u32", "iii", IS(A * B >> 32)},
    {"s_mul_hi_i32 v_mul_hi_i32", "iii", IS(i32(A) * i32(B) >> 32)},
    {"s_mul_u64 v_mul_u64", "lll", IS(A * B)},
    {"s_add_nc_u64 v_add_nc_u64", "lll", IS(A + B)},
    {"s_sub_nc_u64 v_sub_nc_u64", "lll", IS(A - B)},

    {"v_mov_b16", "ss", IS(A)},
    {"v_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", "ii", IS(A)},
    {"v_mov_b64", "ll", IS(A)},
    {"v_cvt_u32_u16", "is", IS(A)},
    {"v_cvt_i32_i16", "is", IS(i16(A))},
    {"v_cndmask_b16", "sssm", IS(C ? B : A)},
    {"v_cndmask_b32", "iiim", IS(C ? B : A)},
    {"v_not_b32", "ii", IS(~A)},
    {"v_and_b16", "sss", IS(A & B)},
    {"v_and_b32", "iii", IS(A & B)},
    {"v_or_b16", "sss", IS(A | B)},
    {"v_or_b32", "iii", IS(A | B)},
    {"v_xor_b16", "sss", IS(A ^ B)},
    {"v_xor_b32", "iii", IS(A ^ B)},
    {"v_xnor_b32", "iii", IS(~(A ^ B))},
    {"v_or3_b32", "iiii", IS(A | B | C)},
    {"v_xor3_b32", "iiii", IS(A ^ B ^ C)},
    {"v_and_or_b32", "iiii", IS((A & B) | C)},
    {"v_bitop2_b32", "iii", applyTruthTable},
    {"v_bitop3_b16", "ssss", applyTruthTable},
    {"v_bitop3_b32", "iiii", applyTruthTable},
    {"v_bfi_b32", "iiii", IS((A & B) | (~A & C))},
    {"v_bfe_u32", "iiii", IS(field(A, B % 32, C % 32, false))},
    {"v_bfe_i32", "iiii", IS(field(i32(A), B % 32, C % 32, true))},
    {"v_bcnt_u32_b32", "iii", IS(std::popcount(A) + B)},
    {"v_perm_b32", "iiii", permuteBytes},
    {"v_alignbit_b32", "iiii", IS((A << 32 | B) >> C % 32)},
    {"v_alignbyte_b32", "iiii", IS((A << 32 | B) >> C % 4 * 8)},
    {"v_pack_b32_f16", "ihh", IS(A | B << 16)},
    {"v_lshlrev_b16", "sss", IS(B << A % 16)},
    {"v_lshrrev_b16", "sss", IS(B >> A % 16)},
    {"v_ashrrev_i16", "sss", IS(i16(B) >> A % 16)},
    {"v_lshlrev_b32", "iii", IS(B << A % 32)},
    {"v_lshrrev_b32", "iii", IS(B >> A % 32)},
    {"v_ashrrev_i32", "iii", IS(i32(B) >> A % 32)},
    {"v_lshlrev_b64", "lil", IS(B << A % 64)},
    {"v_lshrrev_b64", "lil", IS(B >> A % 64)},
    {"v_ashrrev_i64", "lil", IS(i64(B) >> A % 64)},
    {"v_lshl_or_b32", "iiii", IS(A << B % 32 | C)},
    {"v_lshl_add_u32", "iiii", IS((A << B % 32) + C)},
    {"v_lshl_add_u64", "llil", IS((A << B % 8) + C)},
    {"v_add_lshl_u32", "iiii", IS((A + B) << C % 32)},
    {"v_xad_u32", "iiii", IS((A ^ B) + C)},
    {"v_add3_u32", "iiii", IS(A + B + C)},
    {"v_add_u16 v_add_nc_u16", "sss", IS(A + B)},
    {"v_sub_u16 v_sub_nc_u16", "sss", IS(A - B)},
    {"v_add_u32 v_add_nc_u32 v_add_co_u32", "iii", IS(A + B)},
    {"v_sub_u32 v_sub_nc_u32 v_sub_co_u32", "iii", IS(A - B)},
    {"v_subrev_u32 v_subrev_nc_u32 v_subrev_co_u32", "iii", IS(B - A)},
    {"v_addc_co_u32 v_add_co_ci_u32", "iiim", IS(A + B + C)},
    {"v_subb_co_u32 v_sub_co_ci_u32", "iiim", IS(A - B - C)},
    {"v_subbrev_co_u32 v_subrev_co_ci_u32", "iiim", IS(B - A - C)},
    {"v_add_i32:clamp v_add_nc_i32:clamp", "iii", IS(saturated(i32(A) + i32(B)))},
    {"v_sub_i32:clamp v_sub_nc_i32:clamp", "iii", IS(saturated(i32(A) - i32(B)))},
    {"v_add_u32:clamp v_add_nc_u32:clamp", "iii", IS(std::min(A + B, ones(32)))},
    {"v_sub_u32:clamp v_sub_nc_u32:clamp", "iii", IS(A - std::min(A, B))},
    {"v_min_i32", "iii", IS(std::min(i32(A), i32(B)))},
    {"v_max_i32", "iii", IS(std::max(i32(A), i32(B)))},
    {"v_min_u32", "iii", IS(std::min(A, B))},
    {"v_max_u32", "iii", IS(std::max(A, B))},
    {"v_mul_lo_u16", "sss", IS(A * B)},
    {"v_mad_u16 v_mad_legacy_u16", "ssss", IS(A * B + C)},
    {"v_mul_u32_u24", "iii", IS(u24(A) * u24(B))},
    {"v_mul_i32_i24", "iii", IS(i24(A) * i24(B))},
    {"v_mul_hi_u32_u24", "iii", IS(u24(A) * u24(B) >> 32)},
    {"v_mul_hi_i32_i24", "iii", IS(i24(A) * i24(B) >> 32)},
    {"v_mad_u32_u16", "issi", IS(A * B + C)},
    {"v_mad_u32_u24", "iiii", IS(u24(A) * u24(B) + C)},
    {"v_mad_i32_i24", "iiii", IS(i24(A) * i24(B) + C)},
    {"v_mad_u32", "iiii", IS(A * B + C)},
    {"v_mad_u64_u32 v_mad_co_u64_u32 v_mad_nc_u64_u32", "liil", IS(A * B + C)},
    {"v_mad_i64_i32 v_mad_co_i64_i32 v_mad_nc_i64_i32", "liil", IS(i32(A) * i32(B) + C)},

    {"v_cvt_f32_u32", "fi", IS(bits(A))},
    {"v_cvt_f32_i32", "fi", IS(bits(i32(A)))},
    {"v_cvt_f32_ubyte0", "fi", IS(bits(A & 0xff))},
    {"v_cvt_f32_ubyte1", "fi", IS(bits(A >> 8 & 0xff))},
    {"v_cvt_f32_ubyte2", "fi", IS(bits(A >> 16 & 0xff))},
    {"v_cvt_f32_ubyte3", "fi", IS(bits(A >> 24))},
    {"v_cvt_u32_f32", "if", IS(truncated(f32(A), 0, UINT32_MAX))},
    {"v_cvt_i32_f32", "if", IS(truncated(f32(A), INT32_MIN, INT32_MAX))},
    {"v_rcp_f32 v_rcp_iflag_f32", "ff", IS(bits(1 / f32(A)))},
};

/// The first name of a row is its salt.
const Row Hashed[] = {
    {"v_add_f32", "fff", commuting},
    {"v_add_f16", "hhh", commuting},
    {"v_add_f64", "ddd", commuting},
    {"v_mul_f32", "fff", multiply},
    {"v_mul_f16", "hhh", commuting},
    {"v_mul_f64", "ddd", commuting},
    {"v_fma_f32 v_fmac_f32 v_fmaak_f32 v_fmamk_f32", "ffff", commuting},
    {"v_fma_f16 v_fmac_f16 v_fmaak_f16 v_fmamk_f16", "hhhh", commuting},
    {"v_fma_f64 v_fmac_f64", "dddd", commuting},
    {"v_fma_mix_f32", "ffff", commuting},
    {"v_fma_mix_f32_bf16", "ffff", commuting},
    {"v_fma_mixlo_f16 v_fma_mixhi_f16", "hfff", narrowProduct},
    {"v_fma_mixlo_bf16 v_fma_mixhi_bf16", "bfff", narrowProduct},
    {"v_max_f32 v_max_num_f32", "fff", commuting},
    {"v_min_f32 v_min_num_f32", "fff", commuting},
    {"v_max_f16 v_max_num_f16", "hhh", commuting},
    {"v_min_f16 v_min_num_f16", "hhh", commuting},
    {"v_maximum_f32", "fff", commuting},
    {"v_max3_f32 v_max3_num_f32", "ffff", commuting},
    {"v_min3_f32 v_min3_num_f32", "ffff", commuting},
    {"v_med3_f32 v_med3_num_f32", "ffff", commuting},
    {"v_maximum3_f32", "ffff", commuting},
    {"v_div_scale_f32", "ffff", inOrder},
    {"v_div_fmas_f32", "ffffm", commuting},
    {"v_div_fixup_f32", "ffff", inOrder},
    {"v_ldexp_f32", "ffi", inOrder},
    {"v_exp_f32", "ff", inOrder},
    {"v_log_f32", "ff", inOrder},
    {"v_rsq_f32", "ff", inOrder},
    {"v_sqrt_f32", "ff", inOrder},
    {"v_sin_f32", "ff", inOrder},
    {"v_cos_f32", "ff", inOrder},
    {"v_tanh_f32", "ff", inOrder},
    {"v_fract_f32", "ff", inOrder},
    {"v_floor_f32", "ff", inOrder},
    {"v_rndne_f32", "ff", inOrder},
    {"v_trunc_f32", "ff", inOrder},
    {"v_ceil_f32", "ff", inOrder},
    {"v_exp_f16", "hh", inOrder},
    {"v_log_f16", "hh", inOrder},
    {"v_rcp_f16", "hh", inOrder},
    {"v_rsq_f16", "hh", inOrder},
    {"v_sqrt_f16", "hh", inOrder},
    {"v_cvt_f16_f32", "hf", inOrder},
    {"v_cvt_f32_f16", "fh", inOrder},
    {"v_cvt_f32_bf16", "fb", inOrder},
    {"v_cvt_f16_u16", "hs", inOrder},
    {"v_cvt_f16_i16", "hs", inOrder},
    {"v_cvt_pk_f16_f32", "iff", inOrder},
    {"v_cvt_pk_bf16_f32", "iff", inOrder},
    {"v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", "iff", inOrder},
};
// clang-format on

StringMap<Operation> makeTable() {
  StringMap<Operation> Table;
  for (const Row &R : ScalarBits) {
    for (const StringRef Name : split(R.Names, ' ')) {
      Table["s_" + Name.str() + "_b32"] = {R.Types.str(), R.Compute, R.Flag};
      Table["s_" + Name.str() + "_b64"] = {std::string(R.Types.size(), 'l'),
                                           R.Compute, R.Flag};
    }
  }
  for (const Row &R : Exact)
    for (const StringRef Name : split(R.Names, ' '))
      Table[Name] = {R.Types.str(), R.Compute, R.Flag};
  for (const Row &R : Hashed)
    for (const StringRef Name : split(R.Names, ' '))
      Table[Name] = {R.Types.str(), R.Compute, R.Flag,
                     xxh3_64bits(R.Names.split(' ').first), /*IsHash=*/true};
  return Table;
}

enum Outcome { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

/// Whether the outcome is one of those in \p Wanted.
template <typename T> uint64_t relates(T A, T B, uint64_t Wanted) {
  if (A == B)
    return (Wanted & Equal) != 0;
  if (A < B || A > B)
    return (Wanted & (A < B ? Less : Greater)) != 0;
  return (Wanted & Unordered) != 0;
}

} // namespace

std::optional<Operation> findOperation(StringRef Name) {
  static const StringMap<Operation> Table = makeTable();
  const auto Found = Table.find(Name);
  return Found == Table.end() ? std::nullopt : std::optional(Found->second);
}

std::optional<Operation> findComparison(StringRef Relation) {
  auto [Predicate, Format] = Relation.split('_');
  const bool IsNegated = Predicate.consume_front("n");
  const unsigned Wanted = StringSwitch<unsigned>(Predicate)
                              .Case("lt", Less)
                              .Cases({"eq", "e"}, Equal)
                              .Case("le", Less | Equal)
                              .Case("gt", Greater)
                              .Case("lg", Less | Greater)
                              .Case("ge", Greater | Equal)
                              .Case("o", Less | Equal | Greater)
                              .Case("u", Unordered)
                              .Default(0);
  static const Row Formats[] = {{"u16", "mss", IS(relates(A, B, K))},
                                {"u32", "mii", IS(relates(A, B, K))},
                                {"u64", "mll", IS(relates(A, B, K))},
                                {"i16", "mss", IS(relates(i16(A), i16(B), K))},
                                {"i32", "mii", IS(relates(i32(A), i32(B), K))},
                                {"i64", "mll", IS(relates(i64(A), i64(B), K))},
                                {"f32", "mff", IS(relates(f32(A), f32(B), K))}};
  for (const Row &R : Formats)
    if (Wanted && R.Names == Format)
      return Operation{R.Types.str(), R.Compute, R.Flag,
                       IsNegated ? ~Wanted : Wanted};
  return std::nullopt;
}

} // namespace coexec::execute
