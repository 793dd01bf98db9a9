//===- Instruction.cpp - An instruction as LLVM prints it -----------------===//

#include "Instruction.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include <bit>

using namespace llvm;

namespace coexec::execute {
namespace {

/// Takes the next word, with any spaces and commas that it has in brackets.
StringRef takeToken(StringRef &Text) {
  Text = Text.ltrim(" \t,");
  size_t Size = 0;
  for (int Depth = 0; Size < Text.size(); ++Size) {
    const char C = Text[Size];
    if (Depth == 0 && (C == ',' || isSpace(C)))
      break;
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
  }
  const StringRef Token = Text.take_front(Size);
  Text = Text.drop_front(Size);
  return Token;
}

Operand integer(uint64_t Bits) {
  return {.Kind = Operand::Integer, .Bits = Bits};
}

std::optional<Operand> parseNamed(StringRef Text) {
  constexpr unsigned FlatScratch = 102;
  return StringSwitch<std::optional<Operand>>(Text)
      .Cases({"off", "null"}, Operand())
      .Case("vcc", Operand::sgpr(Vcc, 2))
      .Case("vcc_lo", Operand::sgpr(Vcc, 1))
      .Case("vcc_hi", Operand::sgpr(Vcc + 1, 1))
      .Case("exec", Operand::sgpr(Exec, 2))
      .Case("exec_lo", Operand::sgpr(Exec, 1))
      .Case("exec_hi", Operand::sgpr(Exec + 1, 1))
      .Case("m0", Operand::sgpr(M0, 1))
      .Case("flat_scratch_lo", Operand::sgpr(FlatScratch, 1))
      .Case("flat_scratch_hi", Operand::sgpr(FlatScratch + 1, 1))
      .Case("src_scc", Operand{.Kind = Operand::Scc})
      .Case("src_shared_base", integer(SharedBase))
      .Case("src_private_base", integer(PrivateBase))
      .Case("src_flat_scratch_base_lo", integer(PrivateBase))
      .Case("src_flat_scratch_base_hi", integer(PrivateBase >> 32))
      .Default(std::nullopt);
}

std::optional<Operand> parseRegister(StringRef Text) {
  Operand Result;
  const bool IsTtmp = Text.consume_front("ttmp");
  if (IsTtmp || Text.consume_front("s"))
    Result.Kind = Operand::Sgpr;
  else if (Text.consume_front("v"))
    Result.Kind = Operand::Vgpr;
  else if (Text.consume_front("a"))
    Result.Kind = Operand::Agpr;
  else
    return parseNamed(Text);
  Text.consume_front("[");
  if (Text.consumeInteger(10, Result.Index))
    return std::nullopt;
  if (unsigned Last = 0;
      Text.consume_front(":") && !Text.consumeInteger(10, Last))
    Result.Words = Last + 1 - Result.Index;
  Result.Index += IsTtmp ? Ttmp : 0;
  Result.BankField = 3;
  return Text.contains('.') ? Result.half(Text.ends_with(".h")) : Result;
}

std::optional<Operand> parseOperand(StringRef Text) {
  if (uint64_t Bits = 0; !Text.getAsInteger(0, Bits))
    return integer(Bits);
  if (int64_t Number = 0; !Text.getAsInteger(0, Number))
    return integer(Number);
  if (double Number = 0; Text.contains('.') && to_float(Text, Number))
    return Operand{.Kind = Operand::Real,
                   .Bits = std::bit_cast<uint64_t>(Number)};
  if (Text.consume_front("lit(") || Text.consume_front("lit64("))
    return parseOperand(Text.drop_back());
  const auto Modified = [](StringRef Inner, bool Operand::*Flag) {
    std::optional<Operand> Result = parseOperand(Inner);
    if (Result)
      (*Result).*Flag = true;
    return Result;
  };
  if (Text.consume_front("-"))
    return Modified(Text, &Operand::Negated);
  if (Text.consume_front("neg("))
    return Modified(Text.drop_back(), &Operand::Negated);
  if (Text.consume_front("|"))
    return Modified(Text.rtrim('|'), &Operand::Absolute);
  if (Text.consume_front("sext("))
    return Modified(Text.drop_back(), &Operand::SignExtended);
  const std::optional<Operand> Named = parseNamed(Text);
  return Named ? Named : parseRegister(Text);
}

} // namespace

Operand Operand::word(unsigned Number) const {
  Operand Result = *this;
  Result.Index += Number;
  Result.Words = 1;
  return Result;
}

Operand Operand::half(bool High) const {
  Operand Result = *this;
  Result.Shift = High ? 16 : 0;
  Result.Width = 16;
  return Result;
}

Instruction::Instruction(StringRef Text, uint32_t FirstWord)
    : Immediate(FirstWord) {
  StringRef Mnemonic = takeToken(Text);
  for (const StringRef Encoding : {"_dpp", "_sdwa", "_e32", "_e64"})
    Mnemonic.consume_back(Encoding);
  Name = Mnemonic.consume_front("v_dual_") ? "v_" + Mnemonic.str()
                                           : Mnemonic.str();
  for (StringRef Token; !(Token = takeToken(Text)).empty();) {
    if (Token.consume_front("/*")) {
      Operands.back().BankField = parseRegister(Token)->Index / 256 - 1;
    } else if (const std::optional<Operand> Parsed = parseOperand(Token)) {
      Operands.push_back(*Parsed);
    } else {
      const StringRef Key = Token.substr(0, Token.find_first_of(":("));
      Modifiers.emplace(Key, Token.drop_front(Key.size()).trim(":()[]"));
    }
  }
}

std::optional<std::string> Instruction::take(StringRef Modifier) {
  const auto Found = Modifiers.find(std::string_view(Modifier));
  if (Found == Modifiers.end())
    return std::nullopt;
  return std::move(Modifiers.extract(Found).mapped());
}

int64_t Instruction::takeNumber(StringRef Modifier, int64_t Default) {
  const std::optional<std::string> Value = take(Modifier);
  return Value ? std::strtoll(Value->c_str(), nullptr, 0) : Default;
}

unsigned Instruction::takeList(StringRef Modifier, unsigned Default,
                               unsigned BitsEach) {
  const std::optional<std::string> Value = take(Modifier);
  if (!Value)
    return Default;
  unsigned Bits = 0;
  for (const char Digit : reverse(*Value))
    if (isDigit(Digit))
      Bits = Bits << BitsEach | (Digit - '0');
  return Bits;
}

} // namespace coexec::execute
