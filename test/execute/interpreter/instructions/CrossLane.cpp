//===- CrossLane.cpp - Matrix products, and moves between lanes -----------===//

#include "Machine.h"
#include "llvm/Support/xxhash.h"
#include <bit>

using namespace llvm;

namespace coexec::execute {
namespace {

/// Each word of the result is a hash of the same word of C, and of all lanes of
/// the other sources. Like the hardware, it ignores EXEC.
Action bindProduct(Instruction &I) {
  // These only say that a source is that of the next product too.
  I.take("matrix_a_reuse");
  I.take("matrix_b_reuse");
  uint64_t Salt = xxh3_64bits(I.Name);
  for (const auto &[Name, Value] : std::exchange(I.Modifiers, {}))
    Salt += xxh3_64bits(Name + Value);
  // The operands are D, A, B and C, and then scales in the first bank.
  for (auto [Index, O] : enumerate(I.Operands))
    O.BankField = Index < 4 ? (Index + 3) % 4 : Operand::NoBank;
  const Operand Result = I.Operands[0];
  SmallVector<Operand> Factors(drop_begin(I.Operands));
  Operand Addend = Result;
  // A sparse product adds to its result, and has indices in C's place.
  if (!StringRef(I.Name).starts_with("v_s")) {
    Addend = Factors[2];
    Factors.erase(Factors.begin() + 2);
  }
  return [=](Wave &W) {
    Lanes Own = {};
    for (const Operand &Factor : Factors)
      for (unsigned Word = 0; Word < Factor.Words; ++Word)
        for (auto [Hash, Value] : zip(Own, W.read(Factor.word(Word), 'i')))
          Hash = mix(Hash, Value);
    uint64_t Product = Salt;
    for (unsigned Lane = 0; Lane < W.size(); ++Lane)
      Product = mix(Product, Own[Lane]);
    SmallVector<Lanes, 16> Sums;
    for (unsigned Word = 0; Word < Result.Words; ++Word)
      for (auto [Lane, Value] :
           enumerate(Sums.emplace_back(W.read(Addend.word(Word), 'i'))))
        Value = mix(Product + 64 * Word + Lane, Value) & FiniteBits;
    for (const auto [Word, Sum] : enumerate(Sums))
      W.write(Result.word(Word), 'i', Sum, W.allLanes());
  };
}

/// Gives each active lane the value of the lane that \p From names. An inactive
/// one gives 0, unless \p ReadsInactive.
void gather(Wave &W, const Operand &Result, const Operand &Source,
            function_ref<unsigned(unsigned)> From, bool ReadsInactive,
            Ticket Load = {}) {
  const Lanes Old = W.read(Source, 'i');
  Lanes New = {};
  for (unsigned Lane = 0; Lane < W.size(); ++Lane)
    if (const unsigned Other = From(Lane) % W.size();
        ReadsInactive || W.exec() >> Other & 1)
      New[Lane] = Old[Other];
  W.write(Result, 'i', New, W.exec(), Load);
}

Action bindLdsShuffle(Instruction &I) {
  const auto O = I.Operands;
  const unsigned Offset = I.Immediate;
  I.take("offset");
  if (I.Name == "ds_bpermute_b32")
    return [=](Wave &W) {
      const Lanes Address = W.read(O[1], 'i');
      const auto From = [&](unsigned L) { return (Address[L] + Offset) / 4; };
      gather(W, O[0], O[2], From, false, W.issue(Lds));
    };
  // From here on, the patterns are rotations and those of an FFT.
  if (Offset >= 0xc000)
    return {};
  return [=](Wave &W) {
    const auto From = [&](unsigned Lane) {
      if (Offset & 0x8000)
        return (Lane & ~3) | (Offset >> Lane % 4 * 2 & 3);
      return (Lane & 32) |
             ((((Lane & Offset) | Offset >> 5) ^ Offset >> 10) & 31);
    };
    gather(W, O[0], O[1], From, false, W.issue(Lds));
  };
}

Action bindRowPermute(Instruction &I) {
  const unsigned OtherRow = I.Name == "v_permlanex16_b32" ? 16 : 0;
  const bool ReadsInactive = I.takeList("op_sel") & 1;
  return [=, O = I.Operands](Wave &W) {
    const uint64_t Map = W.readScalar(O[2], 'i') | W.readScalar(O[3], 'i')
                                                       << 32;
    const auto From = [&](unsigned Lane) -> unsigned {
      return ((Lane & ~15) ^ OtherRow) | (Map >> Lane % 16 * 4 & 15);
    };
    gather(W, O[0], O[1], From, ReadsInactive);
  };
}

/// Swaps the odd rows of the first operand with the even rows of the second.
Action bindRowSwap(Instruction &I, unsigned Row) {
  I.take("bound_ctrl");
  I.take("fi");
  return [=, O = I.Operands](Wave &W) {
    Lanes First = W.read(O[0], 'i'), Second = W.read(O[1], 'i');
    for (unsigned Lane = 0; Lane < W.size(); ++Lane)
      if (Lane & Row)
        std::swap(First[Lane], Second[Lane - Row]);
    W.write(O[0], 'i', First, W.exec());
    W.write(O[1], 'i', Second, W.exec());
  };
}

Action bindBitCount(const Instruction &I, unsigned FirstLane) {
  return [=, O = I.Operands](Wave &W) {
    const Lanes Bits = W.read(O[1], 'i');
    Lanes Counts = W.read(O[2], 'i');
    for (unsigned Lane = 0; Lane < W.size(); ++Lane)
      Counts[Lane] += std::popcount(Bits[Lane] << FirstLane &
                                    maskTrailingOnes<uint64_t>(Lane));
    W.write(O[0], 'i', Counts, W.exec());
  };
}

} // namespace

Action bindCrossLane(Instruction &I, const Target &) {
  const StringRef Name = I.Name;
  for (const StringRef Kind : {"v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"})
    if (Name.starts_with(Kind))
      return bindProduct(I);
  if (Name == "ds_bpermute_b32" || Name == "ds_swizzle_b32")
    return bindLdsShuffle(I);
  if (Name == "v_permlane16_b32" || Name == "v_permlanex16_b32")
    return bindRowPermute(I);
  if (Name == "v_permlane16_swap_b32" || Name == "v_permlane32_swap_b32")
    return bindRowSwap(I, Name.contains("16") ? 16 : 32);
  if (Name == "v_mbcnt_lo_u32_b32" || Name == "v_mbcnt_hi_u32_b32")
    return bindBitCount(I, Name.contains("hi") ? 32 : 0);
  const auto O = I.Operands;
  if (Name == "v_readfirstlane_b32")
    return [=](Wave &W) {
      W.writeScalar(O[0], W.read(O[1], 'i')[std::countr_zero(W.exec()) % 64]);
    };
  if (Name == "v_readlane_b32")
    return [=](Wave &W) {
      W.writeScalar(O[0],
                    W.read(O[1], 'i')[W.readScalar(O[2], 'i') % W.size()]);
    };
  if (Name == "v_writelane_b32")
    return [=](Wave &W) {
      W.write(O[0], 'i', W.read(O[1], 'i'),
              uint64_t{1} << W.readScalar(O[2], 'i') % W.size());
    };
  return {};
}

} // namespace coexec::execute
