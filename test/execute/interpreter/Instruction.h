//===- Instruction.h - An instruction as LLVM prints it ---------*- C++ -*-===//
//
// LLVM does not export the names of an opcode's operands, and their places
// differ between encodings and releases. Its printer has one order for all.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_EXECUTE_INSTRUCTION_H
#define COEXEC_TEST_EXECUTE_INSTRUCTION_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <optional>
#include <string>

namespace coexec::execute {

/// Numbers of scalar registers.
enum : unsigned { Vcc = 106, Ttmp = 108, M0 = 124, Exec = 126, Sgprs = 128 };

/// Where LDS and a lane's scratch lie among flat addresses.
constexpr uint64_t SharedBase = uint64_t{1} << 44;
constexpr uint64_t PrivateBase = uint64_t{2} << 44;

/// The s_set_vgpr_msb under which gfx1250's code is printed. It gives each
/// field another bank, so the printer's comments say which field governs an
/// operand.
constexpr unsigned TellingBanks = 0b00'11'10'01;

struct Operand {
  enum Kinds { Off, Integer, Real, Scc, Sgpr, Vgpr, Agpr };

  static constexpr unsigned NoBank = 4;

  static Operand sgpr(unsigned Index, unsigned Words) {
    return {.Kind = Sgpr, .Index = Index, .Words = Words};
  }
  bool isVector() const { return Kind == Vgpr || Kind == Agpr; }
  /// One register of a tuple. A constant stands for each.
  Operand word(unsigned Number) const;
  Operand half(bool High) const;

  Kinds Kind = Off;
  unsigned Index = 0, Words = 1;
  uint64_t Bits = 0;             ///< Of an integer, or of a real as a double.
  unsigned Shift = 0, Width = 0; ///< A part of the register, unless Width is 0.
  bool ClearsRest = false;       ///< Writing the part zeroes the other bits.
  bool Negated = false, Absolute = false, SignExtended = false;
  unsigned BankField = 0; ///< Its place in s_set_vgpr_msb: src0 to src2, dst.
};

struct Instruction {
  /// Takes one instruction, or one side of a dual one.
  Instruction(llvm::StringRef Text, uint32_t FirstWord);

  /// Each of these removes a modifier, so that one that nothing took is seen.
  std::optional<std::string> take(llvm::StringRef Modifier);
  int64_t takeNumber(llvm::StringRef Modifier, int64_t Default = 0);
  /// A list such as op_sel:[0,1], with its first entry in the lowest bits.
  unsigned takeList(llvm::StringRef Modifier, unsigned Default = 0,
                    unsigned BitsEach = 1);

  std::string Name; ///< Without what only names the encoding.
  llvm::SmallVector<Operand, 4> Operands;
  std::map<std::string, std::string, std::less<>> Modifiers;
  uint16_t Immediate; ///< The low half of its first word.
};

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_INSTRUCTION_H
