//===- Program.h - A function, as the proof reads it -----------*- C++ -*-===//
//
// A copy of what a machine function means, which outlives the function. Virtual
// registers, physical ones and spill slots all become numbered cells, and
// moves, spills and reloads all become copies between cells.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_PROGRAM_H
#define COEXEC_VALIDATE_PROGRAM_H

#include "coexec/Validate/Effect.h"
#include "coexec/Verify/Opcodes.h"
#include "llvm/CodeGen/MachineFunction.h"

namespace coexec::validate {

/// 32 bits of a register or a slot, in all lanes. In a function that names
/// halves of VGPRs, a vector cell has 16.
using Cell = uint32_t;

/// Marks a cell whose value does not leave its block. Those are numbered apart,
/// so that the state between blocks stays small.
constexpr Cell LocalCell = 1U << 31;

/// A cell that is not local.
struct LastingCell {
  /// A name for its value on entry that is the same in every program; 0 if it
  /// has none.
  uint32_t EntryValue = 0;
  bool IsVector = false;
};

struct Operand {
  enum Kind : uint8_t { Scalar, Vector, Constant, Undefined };
  Kind Is = Undefined;
  uint16_t Size = 0;  ///< In cells.
  uint32_t First = 0; ///< In Program::Pool, which has a constant's dwords too.
};

struct Instruction {
  /// With the operands that are not among Inputs, it identifies the operation.
  std::string Signature = {};
  llvm::StringRef Name = {};
  verify::Function Computes = verify::Function::Other;
  bool ObeysExec = false;
  bool MixesLanes = false; ///< Its result depends on which lanes are active.
  bool IsProduct = false;
  bool IsScalarised = false;      ///< It stands for a vector load.
  bool Compares = false;          ///< Its results are masks of active lanes.
  bool IsDereferenceable = false; ///< It loads what can always be read.
  /// Its copies have the same. It only helps to choose among equal accesses.
  llvm::StringRef Number = {};
  int64_t Immediate = 0; ///< A lane, a distance or an offset.
  llvm::SmallVector<Operand, 3> Inputs = {};
  llvm::SmallVector<Operand, 3> Results = {};
  std::unique_ptr<const Effect> Does = {}; ///< Null if it only computes.
};

constexpr unsigned NoBlock = ~0U;

struct Block {
  std::vector<Instruction> Code;
  unsigned LocalCells = 0;
  /// It branches on whether this has a bit set. Without a size, it does not.
  Operand Condition;
  /// If the condition holds or there is none, and if it does not.
  std::array<unsigned, 2> Next{NoBlock, NoBlock};
  unsigned PostDominator = NoBlock;
  unsigned Rank = 0; ///< In reverse post-order.
  bool HoldsOneTrip = true;
  const llvm::BasicBlock *Origin = nullptr;
};

/// How both sides of one comparison are read.
struct Reading {
  /// The code has only real instructions, whose operand lists say all they do.
  bool IsLowered = false;
  bool SplitsVgprs = false;
  /// It may run lanes that were inactive on entry.
  bool UsesWholeWave = false;
};

struct Program {
  Reading How;
  std::vector<Block> Blocks; ///< By their numbers in the function.
  unsigned Entry = 0;
  std::vector<uint32_t> Pool;
  std::vector<LastingCell> Cells;
  Operand Exec;
  bool CountsAccesses = false; ///< Some wait lets a number of them remain.
  std::string Unreadable; ///< Why nothing can be proven of it; usually empty.

  llvm::ArrayRef<uint32_t> cellsOf(const Operand &O) const {
    return llvm::ArrayRef(Pool).slice(O.First, O.Size);
  }
};

/// How to read \p Source and what it is compared with.
Reading readingOf(const llvm::MachineFunction &Source);

/// Whether LLVM has yet to insert the writes of EXEC that \p MF relies on.
bool hasImplicitMasks(const llvm::MachineFunction &MF);

Program record(const llvm::MachineFunction &MF, const Reading &How);

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_PROGRAM_H
