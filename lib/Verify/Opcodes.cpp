//===- Opcodes.cpp - What the checker and the verifier know ---------------===//

#include "coexec/Verify/Opcodes.h"
#include "coexec/Model/OpcodeTable.h"

using namespace llvm;

namespace coexec::verify {
namespace {

using Facts = OpcodeMeaning;

/// The features come first, in the order of their enumerators.
constexpr OpcodeTable<Facts>::Row Rows[] = {
#define FEATURE(Name, Patterns) {Patterns, [](Facts &F) { F.add(Name); }},
#define PROPERTY(Field, Value, Patterns)                                       \
  {Patterns, [](Facts &F) { F.Field = Value; }},
#define WAIT(Of, Bits, Gfx9Bits, Patterns)                                     \
  {Patterns, [](Facts &F) { F.CountFields.push_back({Of, Bits, Gfx9Bits}); }},
#include "coexec/Verify/Opcodes.def"
};

} // namespace

unsigned CountField::countIn(uint64_t Immediate, bool IsGfx9) const {
  const unsigned Own = IsGfx9 && Gfx9Bits != 0 ? Gfx9Bits : Bits;
  unsigned Count = 0;
  for (unsigned Bit = 1U << 15; Bit != 0; Bit >>= 1)
    if ((Own & Bit) != 0)
      Count = 2 * Count + ((Immediate & Bit) != 0 ? 1 : 0);
  return Count;
}

const OpcodeMeaning &meaningOf(unsigned Opcode, const MCInstrInfo &Names) {
  static OpcodeTable<Facts> Table(Rows);
  return Table.lookup(Opcode, Names).second;
}

std::string operationNamed(StringRef Name) {
  std::string Operation = Name.str();
#define FORM(Suffix)                                                           \
  if (const size_t At = Operation.find(Suffix); At != std::string::npos)       \
    Operation.erase(At, std::size(Suffix) - 1);
#include "coexec/Verify/Opcodes.def"
  return Operation + '\0';
}

bool mentionsMatrixWork(StringRef Text) {
  return NamePatterns(Rows[MatrixWork].Patterns).match(Text.upper());
}

} // namespace coexec::verify
