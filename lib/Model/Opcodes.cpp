//===- Opcodes.cpp - An opcode and its row of Opcodes.def -----------------===//

#include "coexec/Model/Opcodes.h"
#include "coexec/Model/OpcodeTable.h"

using namespace llvm;

namespace coexec {
namespace {

using Facts = OpcodeFacts;

/// The traits come first, in the order of their enumerators.
constexpr OpcodeTable<Facts>::Row Rows[] = {
#define TRAIT(Name, Patterns)                                                  \
  {Patterns, [](Facts &F) { F.Traits.set(size_t(OpcodeTrait::Name)); }},
#define SCALAR(Name, Patterns)                                                 \
  {Patterns, [](Facts &F) { F.Computes = ScalarFunction::Name; }},
#define PROPERTY(Field, Value, Patterns)                                       \
  {Patterns, [](Facts &F) { F.Field = Value; }},
#define WAIT(Of, Bits, Gfx9Bits, Patterns)                                     \
  {Patterns,                                                                   \
   [](Facts &F) { F.Waits.push_back({Counter::Of, Bits, Gfx9Bits}); }},
#include "coexec/Model/Opcodes.def"
};

OpcodeTable<Facts> &table() {
  static OpcodeTable<Facts> Table(Rows);
  return Table;
}

} // namespace

OpcodeRef::OpcodeRef() {
  static const OpcodeRef Nameless("");
  Entry = Nameless.Entry;
}

OpcodeRef::OpcodeRef(StringRef Name) : Entry(&table().lookup(Name)) {}

OpcodeRef::OpcodeRef(unsigned Opcode, const MCInstrInfo &Names)
    : Entry(&table().lookup(Opcode, Names)) {}

StringRef patternsOf(OpcodeTrait Wanted) {
  return Rows[static_cast<size_t>(Wanted)].Patterns;
}

} // namespace coexec
