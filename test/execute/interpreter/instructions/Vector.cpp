//===- Vector.cpp - Vector arithmetic in all its encodings ----------------===//
//
// An instruction becomes steps, each with one operation and one result. So a
// packed or dual instruction is the same as the two that it stands for, except
// that all steps read before any writes.
//
//===----------------------------------------------------------------------===//

#include "Operations.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace coexec::execute {
namespace {

/// How DPP moves the first source between lanes.
struct Shuffle {
  std::array<int, 64> From; ///< Negative where there is no such lane.
  uint64_t Enabled = 0;
  bool ZeroIfInvalid = false, ReadsInactive = false;
};

struct Step {
  Operation Op;
  Operand Result;
  SmallVector<Operand, 4> Sources;
  unsigned ResultShift = 0; ///< Where a carry lies in the operation's value.
  std::optional<Shuffle> Dpp = {};
};
using Steps = SmallVector<Step, 2>;

std::function<int(int)> takeLaneMap(Instruction &I) {
  if (I.Modifiers.contains("quad_perm"))
    return [Map = I.takeList("quad_perm", 0, 2)](int Lane) {
      return (Lane & ~3) | (Map >> Lane % 4 * 2 & 3);
    };
  if (const int By = I.takeNumber("row_shl") - I.takeNumber("row_shr"))
    return [=](int Lane) {
      return (Lane + By + 16) / 16 == Lane / 16 + 1 ? Lane + By : -1;
    };
  if (const int By = I.takeNumber("row_ror"))
    return [=](int Lane) { return (Lane & ~15) | ((Lane - By) & 15); };
  if (const int Last = I.takeNumber("row_bcast"))
    return [=](int Lane) {
      return Last == 15 ? (Lane & ~15) - 1 : (Lane & 32) - 1;
    };
  if (const int Shared =
          I.takeNumber("row_share", I.takeNumber("row_newbcast", -1));
      Shared >= 0)
    return [=](int Lane) { return (Lane & ~15) | Shared; };
  const int Flipped = I.takeNumber("row_xmask") |
                      (I.take("row_mirror") ? 15 : 0) |
                      (I.take("row_half_mirror") ? 7 : 0);
  return [=](int Lane) { return Lane ^ Flipped; };
}

std::optional<Shuffle> takeShuffle(Instruction &I) {
  if (!I.Modifiers.contains("row_mask"))
    return std::nullopt;
  Shuffle Dpp;
  const std::function<int(int)> Map = takeLaneMap(I);
  const uint64_t Rows = I.takeNumber("row_mask");
  const uint64_t Banks = I.takeNumber("bank_mask");
  for (int Lane = 0; Lane < 64; ++Lane) {
    Dpp.From[Lane] = Map(Lane);
    Dpp.Enabled |= (Rows >> Lane / 16 & Banks >> Lane / 4 % 4 & 1) << Lane;
  }
  Dpp.ZeroIfInvalid = I.take("bound_ctrl").has_value();
  Dpp.ReadsInactive = I.takeNumber("fi");
  return Dpp;
}

/// Returns the lanes that take part.
uint64_t shuffle(const Shuffle &Dpp, Lanes &Values, uint64_t Active) {
  const Lanes Old = Values;
  uint64_t Mask = Active & Dpp.Enabled;
  for (const auto [Lane, From] : enumerate(Dpp.From)) {
    const bool IsValid = From >= 0 && (Dpp.ReadsInactive || Active >> From & 1);
    Values[Lane] = IsValid ? Old[From] : 0;
    if (!IsValid && !Dpp.ZeroIfInvalid)
      Mask &= ~(uint64_t{1} << Lane);
  }
  return Mask;
}

void takeSdwaPart(Instruction &I, StringRef Modifier, Operand &O) {
  const std::string Part = I.take(Modifier).value_or("DWORD");
  if (Part == "DWORD")
    return;
  O.Width = Part[0] == 'B' ? 8 : 16;
  O.Shift = O.Width * (Part.back() - '0');
}

/// Gives the operands of \p S the parts of their registers that \p I names.
void takeParts(Instruction &I, const Target &Gpu, Step &S) {
  const StringRef Name = I.Name;
  const bool IsMixed = Name.contains("_mix");
  const unsigned High = I.takeList("op_sel");
  const unsigned Narrow = IsMixed ? I.takeList("op_sel_hi") : 0;
  for (auto [Index, Source] : enumerate(S.Sources)) {
    Type &As = S.Op.Types[Index + 1];
    if (Narrow >> Index & 1)
      As = Name.ends_with("bf16") ? 'b' : 'h';
    if (High >> Index & 1)
      Source = Source.half(true);
    takeSdwaPart(I, "src" + utostr(Index) + "_sel", Source);
  }
  if (bitsOf(S.Op.Types[0]) == 16 && !S.Result.Width) {
    S.Result =
        S.Result.half(High >> S.Sources.size() & 1 || Name.contains("_mixhi"));
    S.Result.ClearsRest = Gpu.Is == Family::Cdna && !IsMixed &&
                          Name != "v_fma_f16" && Name != "v_mad_u16";
  }
  takeSdwaPart(I, "dst_sel", S.Result);
  if (const auto Unused = I.Modifiers.find("dst_unused");
      Unused != I.Modifiers.end() && Unused->second != "UNUSED_SEXT")
    S.Result.ClearsRest = I.take("dst_unused") == "UNUSED_PAD";
}

/// Makes an addition of a floating-point subtraction.
std::optional<Operation> findWithSigns(StringRef Name,
                                       MutableArrayRef<Operand> Sources) {
  const bool IsReversed = Name.consume_front("v_subrev_f");
  if (!IsReversed && !Name.consume_front("v_sub_f"))
    return findOperation(Name);
  Sources[IsReversed ? 0 : 1].Negated ^= true;
  return findOperation("v_add_f" + Name.str());
}

void takeOutputModifiers(Instruction &I, Operation &Op) {
  Op.Parameter += I.takeNumber("bitop3");
  if (Op.IsHash)
    for (const StringRef Modifier : {"clamp", "mul", "div"})
      if (const std::optional<std::string> Value = I.take(Modifier))
        Op.Parameter += xxh3_64bits(Modifier.str() + *Value);
}

bool addPacked(Instruction &I, Steps &All) {
  const ArrayRef<Operand> Sources = ArrayRef(I.Operands).drop_front();
  const unsigned High[] = {I.takeList("op_sel"), I.takeList("op_sel_hi", 7)};
  const unsigned Negated[] = {I.takeList("neg_lo"), I.takeList("neg_hi")};
  std::optional<Operation> Op = findOperation("v_" + I.Name.substr(5));
  if (!Op)
    return false;
  takeOutputModifiers(I, *Op);
  const auto Part = [&](const Operand &O, bool IsHigh) {
    return bitsOf(Op->Types[0]) == 16 ? O.half(IsHigh) : O.word(IsHigh);
  };
  for (const unsigned Side : {0, 1}) {
    Step &S = All.emplace_back(Step{*Op, Part(I.Operands[0], Side), {}});
    if (I.Name == "v_pk_mov_b32") {
      S.Sources = {Part(Sources[Side], High[0] >> Side & 1)};
      continue;
    }
    for (const auto [Index, Source] : enumerate(Sources)) {
      S.Sources.push_back(Part(Source, High[Side] >> Index & 1));
      S.Sources.back().Negated = Negated[Side] >> Index & 1;
    }
  }
  return true;
}

/// The step that gives an instruction's second result, which is a mask.
Step carryOf(Step S, const Operand &Carry) {
  if (S.Op.Types[0] == 'l') {
    // The sum is less than the addend only if it has wrapped.
    S.Op.Compute = [](Inputs In) -> uint64_t {
      return In.A * In.B + In.C < In.C;
    };
  } else if (!S.Op.IsHash) {
    S.ResultShift = 32;
  }
  S.Op.Types[0] = 'm';
  S.Result = Carry;
  return S;
}

bool addSteps(Instruction &I, const Target &Gpu, Steps &All) {
  StringRef Name = I.Name;
  auto Sources = I.Operands;
  if (!Name.starts_with("v_") || Sources.empty())
    return false;
  if (Name.starts_with("v_pk_"))
    return addPacked(I, All);
  if (Name == "v_swap_b32" || Name == "v_swap_b16") {
    const Operation Move = *findOperation("v_mov" + Name.take_back(4).str());
    All.push_back({Move, Sources[0], {Sources[1]}});
    All.push_back({Move, Sources[1], {Sources[0]}});
    return true;
  }
  const bool WritesExec = Name.consume_front("v_cmpx_");
  const bool Compares = WritesExec || Name.consume_front("v_cmp_");
  const auto TakeFirst = [&] {
    const Operand First = Sources.front();
    Sources.erase(Sources.begin());
    return First;
  };
  const Operand Result =
      WritesExec && Gpu.Is != Family::Cdna ? Operand() : TakeFirst();
  std::optional<Operand> Carry;
  if (Name.contains("_co_") || Name == "v_div_scale_f32" ||
      Name == "v_mad_u64_u32" || Name == "v_mad_i64_i32")
    Carry = TakeFirst();
  std::optional<Operation> Op = findOperation(I.Name + ":clamp");
  if (!Op || !I.take("clamp"))
    Op = Compares ? findComparison(Name) : findWithSigns(Name, Sources);
  if (!Op)
    return false;
  Step S{*Op, Result, Sources};
  if (Op->Types.back() == 'm' && Sources.size() + 1 < Op->Types.size())
    S.Sources.push_back(Gpu.laneMask(Vcc));
  if (Name.starts_with("v_fmac_"))
    S.Sources.push_back(Result);
  if (S.Sources.size() + 1 != Op->Types.size())
    return false;
  takeParts(I, Gpu, S);
  takeOutputModifiers(I, S.Op);
  S.Dpp = takeShuffle(I);
  All.push_back(S);
  if (Carry)
    All.push_back(carryOf(S, *Carry));
  if (WritesExec)
    All.emplace_back(S).Result = Gpu.laneMask(Exec);
  return true;
}

/// Returns the lanes that are written.
uint64_t compute(Wave &W, const Step &S, Lanes &Values) {
  static constexpr Lanes Zeros = {};
  const auto Source = [&](unsigned Index) {
    return Index < S.Sources.size()
               ? W.read(S.Sources[Index], S.Op.Types[Index + 1])
               : Zeros;
  };
  Lanes A = Source(0);
  const Lanes B = Source(1), C = Source(2), D = Source(3);
  const uint64_t Mask = S.Dpp ? shuffle(*S.Dpp, A, W.exec()) : W.exec();
  const uint64_t K = S.Op.parameterUnder(W.Mode);
  for (unsigned Lane = 0, End = W.size(); Lane < End; ++Lane)
    Values[Lane] =
        S.Op.Compute({A[Lane], B[Lane], C[Lane], D[Lane], K}) >> S.ResultShift;
  return Mask;
}

} // namespace

Action bindVector(MutableArrayRef<Instruction> Sides, const Target &Gpu) {
  Steps All;
  for (Instruction &I : Sides)
    if (!addSteps(I, Gpu, All))
      return {};
  return [All](Wave &W) {
    Lanes Values[2];
    uint64_t Masks[2];
    for (const auto [Index, S] : enumerate(All))
      Masks[Index] = compute(W, S, Values[Index]);
    for (const auto [Index, S] : enumerate(All))
      W.write(S.Result, S.Op.Types[0], Values[Index], Masks[Index]);
  };
}

} // namespace coexec::execute
