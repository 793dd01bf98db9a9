//===- Terms.h - Values, by how they were computed -------------*- C++ -*-===//
//
// Equal terms have one number, so comparing two values is comparing numbers.
// Most operations are not interpreted: a product is just its opcode and its
// operands. Those that we do interpret are there for one of three reasons.
//
// Masks. A write under EXEC leaves Select(mask, new, old), and a read looks
// through the selects that its own mask decides. Logic on masks is exact.
//
// Undefined values. Where the source leaves a lane or a register undefined, the
// target may hold anything. Its value then *refines* the source's.
//
// Sums. An address that counts by itself equals a base plus a counter.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VALIDATE_TERMS_H
#define COEXEC_VALIDATE_TERMS_H

#include "coexec/Validate/Bdd.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Allocator.h"

namespace coexec::validate {

/// One cell's worth of a term, which may have several results.
class Value {
public:
  static constexpr unsigned PartBits = 8;

  constexpr Value() = default;
  constexpr explicit Value(uint32_t Term, uint32_t Part = 0)
      : Bits(Term << PartBits | Part) {}

  uint32_t term() const { return Bits >> PartBits; }
  uint32_t part() const { return Bits & ((1 << PartBits) - 1); }
  uint32_t bits() const { return Bits; }
  bool operator==(const Value &) const = default;

private:
  uint32_t Bits = 0;
};

constexpr Value Undefined(0);
constexpr Value Zeros(1);
constexpr Value Ones(2); ///< Of any width.

enum class Form : uint8_t {
  Undefined,
  Constant,  ///< Its tag is its 32 bits.
  Symbol,    ///< Any one value. Its tag is its owner.
  Entry,     ///< What the register that its tag names holds on entry.
  Operation, ///< Its tag is an instruction's signature.
  Select,    ///< For each lane, the second argument if the first is set.
  And,
  Or,
  Xor,
  Any,     ///< All ones if its argument has a bit set, and otherwise zeros.
  Join,    ///< Two cells as one value.
  Slice,   ///< The cell of such a value that its tag counts to.
  Lanes,   ///< A VGPR of spilled scalars, with an argument for each lane.
  Widened, ///< For each lane, its bit of a mask.
  Sum,
  Shifted, ///< To the left, by its tag.
};

class Terms {
public:
  Terms();

  Form formOf(Value V) const { return All[V.term()].Is; }
  uint32_t tagOf(Value V) const { return All[V.term()].Tag; }
  /// They stay valid as more terms are made.
  llvm::ArrayRef<Value> argumentsOf(Value V) const {
    return All[V.term()].Arguments;
  }
  uint32_t size() const { return All.size(); }

  Value constant(uint32_t Bits) { return make(Form::Constant, Bits, {}); }
  Value symbol(uint32_t Owner = 0) { return add({Form::Symbol, Owner, {}}); }
  /// Any form but a symbol, in its simplest shape.
  Value make(Form Is, uint32_t Tag, llvm::ArrayRef<Value> Arguments);
  Value make(Form Is, llvm::ArrayRef<Value> Arguments) {
    return make(Is, 0, Arguments);
  }
  Value invert(Value Mask) { return make(Form::Xor, {Mask, Ones}); }
  /// Empty if there is no such term yet.
  std::optional<Value> find(Form Is, uint32_t Tag,
                            llvm::ArrayRef<Value> Arguments) const;

  /// While set, what is made is for the target, which cares for these lanes. It
  /// then takes the place of a term of the source that it refines.
  std::optional<Bdd> TargetLanes;
  /// What the last decision has shown to be true of every lane. If it found no
  /// lane in a mask, it does not matter what that mask's lanes hold.
  Bdd Known = Bdds::True;
  /// EXEC on entry, which has at least one lane.
  std::optional<Value> EntryMask;

  /// What a lane's bit of \p Mask is, in terms of other masks' bits.
  Bdd lanesOf(Value Mask);
  /// The simplest value that equals \p V in the lanes \p Care.
  Value view(Value V, Bdd Care) {
    return formOf(V) == Form::Select ? viewSelect(V, Logic.both(Care, Known), 0)
                                     : V;
  }
  /// \p Old, with \p New in the lanes of \p Mask. Only the lanes of \p Care
  /// count.
  Value overwrite(Value Old, Value New, Value Mask, Value Care = Ones);
  /// Whether \p Target equals \p Source in each lane of \p Care in which that
  /// is defined.
  bool refines(Value Target, Value Source, Bdd Care, unsigned Depth = 0);
  bool refinesAll(llvm::ArrayRef<Value> Target, llvm::ArrayRef<Value> Source,
                  Bdd Care);
  bool mayBeUndefined(Value V) const {
    return V == Undefined || formOf(V) == Form::Select;
  }

  /// Whether a limit has been passed, after which no result means anything.
  bool isExhausted() const {
    return All.size() >= MaxTerms || Logic.isExhausted();
  }

  Bdds Logic;
  /// Bounds each recursion over terms, for the sake of the stack.
  static constexpr unsigned MaxDepth = 4096;

private:
  static constexpr uint32_t MaxTerms = 1 << 23;
  static constexpr uint32_t None = ~0U;
  struct Term {
    Form Is;
    uint32_t Tag;
    llvm::ArrayRef<Value> Arguments;
    uint32_t NextInBucket = None;
  };

  Value add(Term New);
  Value intern(Form Is, uint32_t Tag, llvm::ArrayRef<Value> Arguments);
  std::optional<Value> findRefined(Form Is, uint32_t Tag,
                                   llvm::ArrayRef<Value> Arguments);
  Value canonicalMask(Value Mask);
  Value join(Value Low, Value High);
  Value viewSelect(Value V, Bdd Care, unsigned Depth);
  std::optional<Value> findAdvanced(Value Old, Value Step, unsigned Depth);

  std::vector<Term> All;
  llvm::BumpPtrAllocator Storage;
  llvm::DenseMap<uint32_t, uint32_t> Buckets; ///< By hash, the newest term.
  /// By form and tag, the terms with an argument that may be undefined.
  llvm::DenseMap<uint64_t, llvm::SmallVector<Value, 0>> Refinable;
  llvm::DenseMap<uint32_t, Bdd> LanesOfMask;
  llvm::DenseMap<Bdd, Value> MaskOfLanes;
};

} // namespace coexec::validate

#endif // COEXEC_VALIDATE_TERMS_H
