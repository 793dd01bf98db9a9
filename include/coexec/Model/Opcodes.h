//===- Opcodes.h - An opcode and its row of Opcodes.def ---------*- C++ -*-===//

#ifndef COEXEC_MODEL_OPCODES_H
#define COEXEC_MODEL_OPCODES_H

#include "coexec/Model/Operation.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMapEntry.h"
#include <bitset>
#include <optional>

namespace llvm {
class MCInstrInfo;
} // namespace llvm

namespace coexec {

enum class OpcodeTrait : uint8_t {
#define TRAIT(Name, Patterns) Name,
#include "coexec/Model/Opcodes.def"
  Count
};

enum class ScalarFunction : uint8_t {
  Unknown,
#define SCALAR(Name, Patterns) Name,
#include "coexec/Model/Opcodes.def"
};

namespace opcodes {
#define NAME(Name, Text) constexpr llvm::StringRef Name = Text;
#include "coexec/Model/Opcodes.def"
} // namespace opcodes

/// The bits of a wait's immediate that hold one count.
struct WaitField {
  Counter Of;
  uint16_t Bits;
  uint16_t Gfx9Bits;
};

/// What holds for an opcode on every GPU.
struct OpcodeFacts {
  std::bitset<static_cast<size_t>(OpcodeTrait::Count)> Traits;
  Kind Is = Kind::Scalar; ///< Never Packed, which depends on the GPU.
  ScalarFunction Computes = ScalarFunction::Unknown;
  uint8_t Cycles = 1; ///< For which it blocks the vector unit.
  /// For each address. A narrower access is assumed to take as long as a dword.
  uint8_t LaneBytes = 4;
  uint8_t Halves = 0;     ///< Which halves of a VOPD instruction it can be.
  uint8_t LongHalves = 0; ///< Which others, with gfx1250's long encoding.
  llvm::StringRef Inputs; ///< As the tables of matrix timings spell them.
  /// Between the last register of a WMMA and its reuse bits, if it has those.
  std::optional<uint8_t> ModifiersBeforeReuse;
  llvm::SmallVector<WaitField, 2> Waits;
};

/// A pseudo or an encoded opcode. It stays valid until the process ends.
class OpcodeRef {
public:
  OpcodeRef();
  explicit OpcodeRef(llvm::StringRef Name);
  OpcodeRef(unsigned Opcode, const llvm::MCInstrInfo &Names);
  /// For the first word of a line of assembly.
  static OpcodeRef ofMnemonic(llvm::StringRef Mnemonic) {
    return OpcodeRef(Mnemonic.upper());
  }

  llvm::StringRef name() const { return Entry->first(); }
  const OpcodeFacts *operator->() const { return &Entry->second; }
  bool is(OpcodeTrait Wanted) const {
    return Entry->second.Traits[static_cast<size_t>(Wanted)];
  }
  bool is(Kind Wanted) const { return Entry->second.Is == Wanted; }
  bool is(ScalarFunction Wanted) const {
    return Entry->second.Computes == Wanted;
  }

private:
  const llvm::StringMapEntry<OpcodeFacts> *Entry;
};

/// The patterns of one trait, for a forked process, which must take no lock.
llvm::StringRef patternsOf(OpcodeTrait Wanted);

} // namespace coexec

#endif // COEXEC_MODEL_OPCODES_H
