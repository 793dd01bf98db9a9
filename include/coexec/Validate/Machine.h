//===- Machine.h - Runs a program on terms ---------------------*- C++ -*-===//
//
// A machine runs from one *decision* to the next: a branch that a loop depends
// on, or the end of the function. Any other branch has both its arms run, each
// under its condition, as if the code had been if-converted. So it does not
// matter in what order two programs take such branches, or whether they do.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_MACHINE_H
#define COEXEC_VALIDATE_MACHINE_H

#include "coexec/Validate/Lifetimes.h"
#include "coexec/Validate/Signatures.h"
#include "llvm/ADT/DenseSet.h"

namespace coexec::validate {

/// One execution of an instruction that has an effect.
struct Event {
  const Instruction *Of = nullptr;
  uint32_t Tag = 0;
  unsigned InBlock = 0;
  Value Guard; ///< The condition under which its block runs.
  Value Mask;  ///< The lanes that take part.
  llvm::SmallVector<Value, 8> Arguments = {};
  llvm::SmallVector<Value, 4> Results = {};
  unsigned Trip = 0; ///< Differs between events that a decision lies between.
  /// An event that it conflicts with has passed it, unless it is isolated.
  bool MustBeIsolated = false;
};

struct Decision {
  unsigned InBlock = NoBlock; ///< NoBlock at the end of the function.
  Value Condition;
};

/// The values of the cells that Lifetimes keeps at a decision, in its order.
struct Registers {
  std::vector<Value> Scalars;
  std::vector<Value> Vectors;
};

/// The values of invariant memory that the source is known to have loaded.
struct LoadedValues {
  /// On the way to where it is now, each with the condition for that.
  llvm::DenseMap<uint32_t, Bdd> Lately;
  /// Those that can be read anywhere, such as the kernel's arguments.
  llvm::DenseSet<uint32_t> Anywhere;
};

class Machine {
public:
  /// Fills in the event's results. The run stops if it returns false.
  using Listener = llvm::function_ref<bool(Event &)>;

  Machine(const Program &Code, Terms &T, Signatures &Operations,
          LoadedValues &Loaded, bool IsTarget);

  /// Empty if it was stopped, or has failed.
  std::optional<Decision> runFrom(unsigned Start, Listener OnEvent);

  /// For the decision that ends the block \p After.
  Registers save(unsigned After) const;
  void restore(unsigned After, const Registers &Saved);
  Value conditionOf(const Block &B);

  const Program &Code;
  std::string Failure;
  size_t Executed = 0; ///< Instructions and blocks, in all its runs.

private:
  using Values = llvm::SmallVector<Value, 32>;

  const std::vector<unsigned> *armsOf(unsigned Branch);
  bool runArms(unsigned Branch, llvm::ArrayRef<unsigned> Arms);
  bool runBlock(unsigned Number, Value Condition);

  bool execute(const Instruction &I, uint32_t Tag);
  void copy(const Instruction &I);
  void computeMask(const Instruction &I);
  void computeSum(const Instruction &I);
  void spillToLane(const Instruction &I);
  void reloadFromLane(const Instruction &I);
  bool loadInvariant(const Instruction &I, uint32_t Tag);
  void noteLoaded(Value V, Value Condition);
  bool convertMask(const Instruction &I);
  bool executeOther(const Instruction &I, uint32_t Tag);

  Value at(Cell C) const {
    return (C & LocalCell) != 0 ? Locals[C & ~LocalCell] : Cells[C];
  }
  void set(Cell C, Value New);
  /// The lanes in which the current instruction reads and writes \p O.
  Value maskFor(const Operand &O) const {
    return O.Is == Operand::Vector ? Active : Guard;
  }
  void read(const Operand &O, Values &Into);
  Value readWhole(const Operand &O);
  Value whole(llvm::ArrayRef<Value> Parts);
  void write(const Operand &O, llvm::ArrayRef<Value> New);
  void writeWhole(const Operand &O, Value New);
  Value activeLanes();

  Terms &T;
  Signatures &Operations;
  LoadedValues &Loaded;
  bool IsTarget;
  Listener OnEvent;
  Lifetimes Live;
  std::vector<Value> Cells;  ///< Those that are not local.
  std::vector<Cell> Defined; ///< At least those of Cells that are.
  std::vector<Value> Locals;
  std::vector<std::vector<uint32_t>> Tags; ///< Of each block's instructions.
  /// For a branch, the blocks up to where its arms join, in a topological
  /// order. Empty if a loop lies between.
  llvm::DenseMap<unsigned, std::optional<std::vector<unsigned>>> Arms;
  Value Tracked; ///< No other lane's values are followed.

  // Of the current instruction.
  unsigned Current = 0;
  Value Guard = Ones; ///< The condition under which its block runs.
  Value Active = Ones;
  /// What activeLanes() was last computed from, and its result.
  std::array<Value, 4> LastActive;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_MACHINE_H
