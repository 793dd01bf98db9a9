//===- Operation.h - What an opcode asks of the hardware --------*- C++ -*-===//

#ifndef COEXEC_MODEL_OPERATION_H
#define COEXEC_MODEL_OPERATION_H

#include "llvm/ADT/StringRef.h"
#include <array>
#include <cstdint>

namespace coexec {

/// The classes of instruction that the model times differently. Their order
/// matters: Operation's predicates test ranges of it.
enum class Kind : uint8_t {
  Free, ///< Takes no issue cycle.
  Scalar,
  Nop,
  BankSwitch, ///< s_set_vgpr_msb.
  Priority,   ///< s_setprio.
  Wait,
  Signal,      ///< The first half of a split barrier.
  BarrierWait, ///< The second half.
  Barrier,     ///< s_barrier, which is both halves in one.
  ScalarLoad,
  Lds,
  Memory, ///< A global, buffer, flat or scratch access.
  Matrix, ///< An MFMA or a WMMA.
  Vector,
  Packed, ///< Vector work that CDNA cannot run under a matrix instruction.
  Trans,  ///< A transcendental, such as v_exp_f32.
};

/// The resources that instructions queue for.
enum class Unit : uint8_t { Matrix, Vector, Trans, Lds, Memory, Scalar };
constexpr unsigned NumUnits = 6;

llvm::StringRef nameOf(Unit U);

/// The hardware counts outstanding memory operations, and a wait instruction
/// stalls until a counter falls to a given value. Where a GPU has fewer
/// counters, stores count as Load and scalar loads as Lds.
enum class Counter : uint8_t {
  Load,
  Store,
  Lds,
  Scalar,
  Async,
  Tensor,
  Address,       ///< Accesses whose address is not yet translated (xcnt).
  VectorResults, ///< Vector and matrix instructions still running (va_vdst).
  VectorSources, ///< Accesses that have yet to read their VGPRs (vm_vsrc).
  None
};
constexpr unsigned NumCounters = 9;
/// s_wait_alu has narrow fields, and a field of all ones does not wait.
constexpr unsigned MaxVectorResults = 15;
constexpr unsigned MaxVectorSources = 7;

constexpr unsigned indexOf(Counter C) { return static_cast<unsigned>(C); }
constexpr unsigned indexOf(Unit U) { return static_cast<unsigned>(U); }

/// The operands of a wait: how many operations may remain outstanding on each
/// counter.
class WaitCounts {
public:
  static constexpr unsigned MaxCount = 63;

  /// Bit N is set if counter N is waited on.
  unsigned counters() const { return Mask; }
  bool waitsOn(Counter C) const { return (Mask >> indexOf(C) & 1) != 0; }
  /// Whether it needs more than s_wait_alu.
  bool waitsOnMemory() const {
    return Mask % (1U << indexOf(Counter::VectorResults)) != 0;
  }
  unsigned allowed(Counter C) const { return Allowed[indexOf(C)]; }

  /// Adds a wait on \p C, or tightens the one that is there.
  void require(Counter C, unsigned Count) {
    if (!waitsOn(C) || Count < allowed(C))
      Allowed[indexOf(C)] = Count < MaxCount ? Count : MaxCount;
    Mask |= 1U << indexOf(C);
  }

private:
  uint16_t Mask = 0;
  std::array<uint8_t, NumCounters> Allowed{};
};

/// The bits of Operation::Traits.
enum Trait : uint16_t {
  Stores = 1 << 0,
  WritesLds = 1 << 1, ///< A memory instruction that loads into LDS.
  Scratch = 1 << 2,
  Scaled = 1 << 3,     ///< Loads its scales in the cycle before it issues.
  CrossLane = 1 << 4,  ///< DPP, permlane and lane reads.
  Splittable = 1 << 5, ///< Packed f32 that has a plain equivalent.
  DualFirst = 1 << 6,  ///< Can be the X half of a dual issue.
  DualSecond = 1 << 7, ///< Can be the Y half.
  Copy = 1 << 8,
  Padding = 1 << 9,     ///< s_nop and v_nop.
  Soft = 1 << 10,       ///< A wait that LLVM drops if nothing is outstanding.
  WritesSgpr = 1 << 11, ///< A vector instruction that does, or that writes VCC.
  Branch = 1 << 12,
  Taken = 1 << 13, ///< A branch that jumps.
  /// An access that runs in expert mode, and so need not wait for the vector
  /// unit to drain, or a matrix instruction that may join Gpu::MatrixQueue.
  Expert = 1 << 14,
  /// In inline assembly, which LLVM neither counts nor takes for a wait.
  InAssembly = 1 << 15,
};

/// The timing of one instruction on one GPU, apart from its registers.
struct Operation {
  Kind Is = Kind::Free;
  uint8_t Hold = 0; ///< Cycles until the same wave can issue again.
  uint8_t Busy = 0; ///< Cycles for which it occupies its unit.
  Counter Counts = Counter::None; ///< The counter that it increments.
  uint16_t Traits = 0;
  uint16_t Bytes = 0; ///< The size of an access, for the whole wave.
  /// Tells apart the matrix opcodes that share a row.
  uint16_t Variant = 0;
  /// The row in Gpu::Matrix, or the level that s_setprio sets. It is 1 for a
  /// vector instruction that reads an SGPR, and for a wait for scalar results.
  uint8_t Detail = 0;
  WaitCounts Waits;

  bool has(Trait T) const { return (Traits & T) != 0; }
  bool usesVectorPort() const { return Is >= Kind::Matrix; }
  bool isValu() const { return Is > Kind::Matrix; }
  bool isBarrier() const { return Is >= Kind::Signal && Is <= Kind::Barrier; }
  bool accessesMemory() const {
    return Is >= Kind::ScalarLoad && Is <= Kind::Memory;
  }

  bool isVectorAccess() const { return Is == Kind::Lds || Is == Kind::Memory; }

  /// LLVM neither pairs nor splits what it cannot see.
  void markAsAssembly() {
    Traits = (Traits & ~(DualFirst | DualSecond | Splittable)) | InAssembly;
  }

  Unit unit() const {
    switch (Is) {
    case Kind::Matrix:
      return Unit::Matrix;
    case Kind::Vector:
    case Kind::Packed:
      return Unit::Vector;
    case Kind::Trans:
      return Unit::Trans;
    case Kind::Lds:
      return Unit::Lds;
    case Kind::Memory:
      return Unit::Memory;
    default:
      return Unit::Scalar;
    }
  }
};

/// An operation that takes \p Cycles issue cycles and as many of its unit's.
inline Operation simpleOperation(Kind K, unsigned Cycles = 1,
                                 unsigned Traits = 0) {
  Operation Op;
  Op.Is = K;
  Op.Hold = Op.Busy = Cycles;
  Op.Traits = Traits;
  return Op;
}

} // namespace coexec

#endif // COEXEC_MODEL_OPERATION_H
