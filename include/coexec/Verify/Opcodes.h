//===- Opcodes.h - What the checker and the verifier know -------*- C++ -*-===//

#ifndef COEXEC_VERIFY_OPCODES_H
#define COEXEC_VERIFY_OPCODES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/MC/MCInstrInfo.h"
#include <bitset>
#include <concepts>

namespace coexec::verify {

enum class Pipeline : uint8_t {
  Scalar,
  ScalarMemory,
  Vector,
  Matrix,
  Lds,
  Memory,
  Assembly, ///< An inline statement, of which only the operands are known.
};

enum Feature : uint8_t {
#define FEATURE(Name, Patterns) Name,
#include "coexec/Verify/Opcodes.def"
  // The rest follow from more than the name, so only final code has them.
  WritesMemory,
  ReadsScc,
  WritesScc,
  BranchTarget,
  ReusesA,
  ReusesB,
  PartialResult, ///< Shifts its result into part of a register.
  /// It reads an inline constant as a bf16, and from its low half alone.
  IgnoresConstant,
  /// Packed bf16 whose low result takes the low half of an inline constant.
  LowResultIgnoresConstant,
  /// Packed f32 whose low result takes a high register in a faulty way.
  HasFaultySelectors,
  NumFeatures
};

/// What an instruction computes, as far as the proof has to know.
enum class Function : uint8_t {
  Other,
  Copy,
  Undefine,
  Spill, ///< Or a reload.
  SpillToLane,
  ReloadFromLane,
  LoadInvariant, ///< If its memory operand says so.
  LoadDword,     ///< Of global memory, for each lane.
  ReadFirstLane,
  // Of lane masks. With one source, the other is EXEC, which gets the result.
  And,
  Or,
  Xor,
  AndNot,
  OrNot,
  WidenMask, ///< If it selects between 0 and 1.
  IsNotOne,  ///< If it compares with 1.
  // Of 32 bits in each lane.
  Add,
  Shift,
  ShiftThenAdd,
  AddThenShift,
  // From here on, scalar arithmetic that may count a loop's trips.
  ScalarAdd,
  ScalarAddSigned,
  ScalarAdd64,
  ScalarSubtract,
  ScalarSelect,
  Equal,
  Unequal,
  Below,
  Above,
  NotBelow,
  NotAbove,
  Less,
  Greater,
  NotLess,
  NotGreater,
};

/// The counters of outstanding work that a wave can wait on.
enum HardwareCounter : uint8_t {
  LoadCnt,  ///< vmcnt before gfx12, which on CDNA counts stores too.
  StoreCnt, ///< vscnt on gfx11.
  DsCnt,    ///< lgkmcnt before gfx12, which counts scalar loads too.
  KmCnt,
  AsyncCnt,
  TensorCnt,
  XCnt,   ///< Accesses whose address is not translated yet.
  VaVdst, ///< Vector instructions that have not written their result yet.
  VmVsrc, ///< Accesses that have not read their VGPRs yet.
  NumHardwareCounters
};

/// What an opcode's rows of Opcodes.def say, or an instruction's operands add.
struct Meaning {
  std::bitset<NumFeatures> Features;
  Pipeline Runs = Pipeline::Scalar;
  Function Computes = Function::Other;
  uint8_t SourcesOfFirstHalf = 2; ///< Of a dual instruction.

  bool has(std::same_as<Feature> auto... AnyOf) const {
    return (Features[AnyOf] || ...);
  }
  void add(Feature New, bool If = true) { Features[New] = has(New) || If; }
  bool isValu() const {
    return Runs == Pipeline::Vector || Runs == Pipeline::Matrix;
  }
  bool isVectorAccess() const {
    return Runs == Pipeline::Lds || Runs == Pipeline::Memory;
  }
};

/// The bits of a wait's immediate that hold the count of one counter.
struct CountField {
  HardwareCounter Of;
  uint16_t Bits;
  uint16_t Gfx9Bits;

  unsigned countIn(uint64_t Immediate, bool IsGfx9) const;
};

struct OpcodeMeaning : Meaning {
  llvm::SmallVector<CountField, 2> CountFields;
};

const OpcodeMeaning &meaningOf(unsigned Opcode, const llvm::MCInstrInfo &Names);

/// The opcode \p Name without what says only which registers it may have, or
/// where in its block it may stand.
std::string operationNamed(llvm::StringRef Name);

/// Whether the assembly \p Text has a matrix instruction, even if it does not
/// parse.
bool mentionsMatrixWork(llvm::StringRef Text);

} // namespace coexec::verify

#endif // COEXEC_VERIFY_OPCODES_H
