//===- Banks.cpp - gfx1250 names each VGPR under the right bank -----------===//
//
// s_set_vgpr_msb selects a bank of 256 VGPRs for each of four operand fields.
// The selectors live in MODE, with two faults: any s_setreg of MODE overwrites
// them with bits 12 to 19 of its value, and a switch straight after it is lost.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {
namespace {

constexpr unsigned BankSize = 256;

bool writesMode(const FinalInstruction &I) {
  return I.has(SetsHardwareRegister) && I.hardwareRegister() == ModeRegister;
}

struct Selectors {
  static constexpr uint8_t Unknown = 4;

  std::array<uint8_t, 4> Banks{};
  bool JustWroteMode = false;

  uint8_t &of(BankField Field) { return Banks[static_cast<size_t>(Field)]; }

  void run(const FinalInstruction &I) {
    const auto Unpack = [&](unsigned Bits) {
      for (const auto [Field, Bank] : enumerate(Banks))
        Bank = Bits >> 2 * Field & 3;
    };
    JustWroteMode = writesMode(I);
    const std::optional<int64_t> Mode = I.constantSource(0);
    if (I.has(SwitchesBanks))
      Unpack(I.immediate());
    else if (JustWroteMode && !Mode)
      Banks.fill(Unknown);
    else if (JustWroteMode) // MODE has the result's selector first.
      Unpack((*Mode >> 14 & 0x3f) | (*Mode >> 12 & 3) << 6);
    else if (I.has(Call))
      Banks = {};
  }

  bool operator==(const Selectors &) const = default;
};

} // namespace

void applyBanks(FinalCode &Code) {
  if (!Code.Target->HasRegisterBanks)
    return;
  // Where paths disagree, the first decides and checkBanks reports the others.
  BitVector Done(Code.size());
  for (int First = 0; First != -1; First = Done.find_next_unset(First))
    followPathsFrom(
        Code, First, Selectors(), [&](unsigned Index, Selectors &Now) {
          if (Done[Index])
            return false;
          Done.set(Index);
          for (RegisterUse &Use : Code.Instructions[Index].Operands) {
            if (Use.Field == BankField::None ||
                Now.of(Use.Field) == Selectors::Unknown)
              continue;
            Use.Regs.Begin += 2 * BankSize * Now.of(Use.Field);
            Use.Regs.End += 2 * BankSize * Now.of(Use.Field);
          }
          Now.run(Code[Index]);
          return true;
        });
}

void checkBanks(const FinalCode &Code, Findings &Found) {
  if (!Code.Target->HasRegisterBanks)
    return;
  followPathsFrom(Code, 0, Selectors(), [&](unsigned Index, Selectors &Now) {
    const FinalInstruction &I = Code[Index];
    const auto Report = [&](std::string What) {
      Found.add(
          {Rule::Bank, Severity::Wrong, Index, std::nullopt, std::move(What)});
    };
    if (I.has(SwitchesBanks) && Now.JustWroteMode)
      Report("is dropped, since it directly follows a write of MODE");
    for (const RegisterUse &Use : I.Operands) {
      const unsigned Wanted = Use.Regs.first() / BankSize;
      if (Use.Field == BankField::None || Now.of(Use.Field) == Wanted)
        continue;
      Report(formatv("needs bank {0} for v{1}, but {2}", Wanted,
                     Use.Regs.first(),
                     Now.of(Use.Field) == Selectors::Unknown
                         ? "a write of MODE has overwritten its selector"
                         : "another can be selected here"));
      // One report serves for all the instructions that follow.
      Now.of(Use.Field) = Wanted;
    }
    Now.run(I);
    return true;
  });
}

} // namespace coexec::verify
