//===- Regions.cpp - Regions for tests and benchmarks ---------------------===//

#include "Regions.h"
#include "coexec/Model/Classifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <random>

using namespace llvm;

namespace coexec::test {
namespace {

Operation operationOf(const Gpu &G, StringRef Matrix, StringRef Token) {
  const StringRef Opcode = StringSwitch<StringRef>(Token)
                               .Case("M", Matrix)
                               .Case("V", Add)
                               .Case("P", "V_PK_ADD_F32")
                               .Case("T", "V_EXP_F32_e32")
                               .Case("S", "S_ADD_I32")
                               .Case("J", "S_CBRANCH_SCC1")
                               .Case("L", "V_READFIRSTLANE_B32")
                               .Case("R128", "DS_READ_B128")
                               .Case("R64", "DS_READ_B64")
                               .Case("W128", "DS_WRITE_B128")
                               .Case("W64", "DS_WRITE_B64")
                               .Case("G", "BUFFER_LOAD_DWORDX4_OFFEN")
                               .Case("D", "BUFFER_LOAD_DWORDX4_LDS_OFFEN")
                               .Case("B", "S_BARRIER")
                               .StartsWith("N", "S_NOP")
                               .Default("S_WAITCNT");
  Operation Op = instruction(G, Opcode).Op;
  if (Op.has(Branch))
    takeBranch(G, Op);
  StringRef Rest = Token.drop_front();
  unsigned Number = 0;
  if (Op.Is == Kind::Nop && !Rest.consumeInteger(10, Number))
    applyImmediate(G, OpcodeRef(Opcode), Number, Op);
  if (Rest.consume_front("v") && !Rest.consumeInteger(10, Number))
    Op.Waits.require(Counter::Load, Number);
  if (Rest.consume_front("l") && !Rest.consumeInteger(10, Number))
    Op.Waits.require(Counter::Lds, Number);
  return Op;
}

} // namespace

RegisterRange vgprs(uint32_t First, uint16_t Count) {
  return {First, Count, RegisterFile::Vgpr};
}

Instruction instruction(const Gpu &G, StringRef Opcode,
                        ArrayRef<RegisterRange> Writes,
                        ArrayRef<RegisterRange> Reads) {
  Instruction I{
      OpcodeRef(Opcode), classify(G, OpcodeRef(Opcode)).value(), {}, {}};
  for (const RegisterRange &Range : Writes)
    I.Operands.push_back({Range, Role::Write});
  for (const auto [Index, Range] : enumerate(Reads))
    I.Operands.push_back({Range, I.Op.Is == Kind::Matrix && Index == 2
                                     ? Role::Accumulate
                                     : Role::Read});
  return I;
}

Region regionOf(const Gpu &G, std::vector<Instruction> Code, bool IsLoop,
                std::vector<RegisterRange> Live) {
  Region R;
  R.Target = &G;
  R.Code = std::move(Code);
  R.Code.emplace_back();
  R.Blocks.push_back(
      {static_cast<NodeId>(R.Code.size()), Live, std::move(Live)});
  R.IsLoop = IsLoop;
  R.Budget = {4000, 4000, 4000, 100};
  return R;
}

Region matrixOnlyLoop(unsigned Products) {
  const Gpu &G = *findGpu("gfx950");
  std::vector<Instruction> Code;
  for (unsigned Sum = 8; Sum < 8 + 4 * Products; Sum += 4)
    Code.push_back(instruction(G, Mfma, vgprs(Sum, 4),
                               {vgprs(0, 4), vgprs(4, 4), vgprs(Sum, 4)}));
  return regionOf(G, Code, true);
}

Region gemmLoop(unsigned Tiles) {
  const Gpu &G = *findGpu("gfx950");
  const auto Tuple = [](unsigned Index) { return vgprs(4 + 4 * Index, 4); };
  std::vector<Instruction> Code;
  std::vector<RegisterRange> Live{vgprs(0)};
  Code.reserve(Tiles * (Tiles + 2));
  for (unsigned F = 0; F < 2 * Tiles; ++F)
    Code.push_back(instruction(G, "DS_READ_B128", Tuple(F), vgprs(0)));
  for (unsigned P = 0; P < Tiles * Tiles; ++P) {
    const RegisterRange &Sum = Live.emplace_back(Tuple(2 * Tiles + P));
    Code.push_back(instruction(
        G, Mfma, Sum, {Tuple(P / Tiles), Tuple(Tiles + P % Tiles), Sum}));
  }
  return regionOf(G, std::move(Code), /*IsLoop=*/true, std::move(Live));
}

Region randomRegion(unsigned Seed, unsigned Size) {
  std::mt19937 Random(Seed);
  const auto Below = [&](size_t N) {
    return static_cast<unsigned>(Random() % N);
  };
  // Relatives share their timing, and would crowd out the other GPUs.
  constexpr StringRef Names[] = {"gfx90a",        "gfx942",  "gfx950",
                                 "gfx1100",       "gfx1201", "gfx1250",
                                 "gfx9-4-generic"};
  const Gpu &G = *findGpu(Names[Below(std::size(Names))]);
  const StringRef Matrix = G.Isa == Family::Cdna ? "V_MFMA_F32_16X16X16F16_e64"
                           : G.Isa == Family::Gfx125
                               ? Wmma
                               : "V_WMMA_F32_16X16X16_F16_w32_twoaddr";
  const unsigned Tuples = 2 + Below(24);
  const auto Tuple = [&] { return vgprs(4 * Below(Tuples), 4); };
  const auto Lane = [&] { return vgprs(Below(4 * Tuples)); };
  const StringRef Others[] = {"V_EXP_F32_e32",
                              "V_PK_MUL_F32",
                              "V_MUL_LO_U32_e64",
                              "DS_SWIZZLE_B32",
                              Add,
                              Add};
  std::vector<Instruction> Code;
  while (Code.size() < Size) {
    const unsigned Choice = Below(16);
    const RegisterRange Whole = Tuple();
    const RegisterRange Part = Lane();
    if (Choice < 4)
      Code.push_back(instruction(G, Matrix, Whole, {Tuple(), Tuple(), Whole}));
    else if (Choice < 7)
      Code.push_back(
          instruction(G, Choice == 4 ? "GLOBAL_LOAD_DWORDX4" : "DS_READ_B128",
                      Whole, Part));
    else if (Choice < 8)
      Code.push_back(instruction(
          G, Below(2) == 0 ? "S_BARRIER" : "DS_WRITE_B128", {}, Whole));
    else
      Code.push_back(instruction(G, Others[Below(std::size(Others))], Part,
                                 {Lane(), Lane()}));
  }
  std::vector<RegisterRange> Live;
  for (unsigned T = 0; T < Tuples; T += 1 + Below(3))
    Live.push_back(vgprs(4 * T, 4));
  Region R = regionOf(G, std::move(Code), Below(2) == 0, std::move(Live));
  for (unsigned Left = Below(Size / 4 + 1); Left > 0; --Left) {
    const NodeId From = Below(Size);
    R.Constraints.push_back({From, From + 1 + Below(Size - From)});
  }
  R.Budget.Vector = R.Budget.Vgprs =
      static_cast<int16_t>(2 * Tuples + Below(2 * Tuples));
  R.Waves = {1 + Below(3), 1 + Below(2), Below(4) == 0};
  return R;
}

StepList stepsOf(const Gpu &G, StringRef Matrix, StringRef Sequence) {
  StepList Steps;
  SmallVector<size_t> GroupStarts;
  for (const StringRef Word : split(Sequence, ' ')) {
    const auto [Token, Times] = Word.split('*');
    if (Token == "(") {
      GroupStarts.push_back(Steps.size());
      continue;
    }
    const size_t Start =
        Token == ")" ? GroupStarts.pop_back_val() : Steps.size();
    if (Token != ")")
      Steps.push_back({operationOf(G, Matrix, Token)});
    const StepList Repeated = ArrayRef(Steps).drop_front(Start);
    unsigned Count = 1;
    to_integer(Times, Count);
    while (--Count > 0)
      append_range(Steps, Repeated);
  }
  return Steps;
}

} // namespace coexec::test
