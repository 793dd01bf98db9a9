//===- Machine.h - The state of a workgroup and its waves -------*- C++ -*-===//
//
// Every access takes effect when it is issued. Waits are checked apart from
// that: an access gets a ticket, which stays on the registers and the LDS that
// it touches, and is open until a wait proves that the access has finished.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_TEST_EXECUTE_MACHINE_H
#define COEXEC_TEST_EXECUTE_MACHINE_H

#include "Instruction.h"
#include "Memory.h"
#include "llvm/ADT/Twine.h"
#include <array>
#include <deque>
#include <functional>
#include <set>
#include <vector>

namespace coexec::execute {

enum class Family { Cdna, Gfx11, Gfx12, Gfx125 };

struct Target {
  Operand laneMask(unsigned Index) const {
    return Operand::sgpr(Index, WaveSize / 32);
  }
  Family Is = Family::Cdna;
  unsigned WaveSize = 64;
  unsigned Vgprs = 0, Agprs = 0; ///< How many the kernel asks for.
};

/// The type of an operand is a letter: s, i and l for integers of 16, 32 and 64
/// bits, b, h, f and d for bf16, f16, f32 and f64, and m for one bit of a mask.
using Type = char;
constexpr unsigned bitsOf(Type T) {
  if (T == 's' || T == 'h' || T == 'b')
    return 16;
  return T == 'l' || T == 'd' ? 64 : 32;
}

using Lanes = std::array<uint64_t, 64>;

/// The accesses of one queue finish in order, except for scalar loads.
enum Queue { Loads, Stores, Lds, Scalars, Async, Tensors, Queues };

class Wave;
struct Ticket {
  bool isOpen() const;
  const Wave *Owner = nullptr;
  Queue In = Loads;
  unsigned Number = 0;
};

/// What a workgroup did, to compare between two builds.
struct Outcome {
  std::string Trap; ///< Why execution stopped early.
  /// The first use of a register that a load had not filled.
  std::string Unlanded;
  /// The words of LDS that were accessed while a conflicting access, which the
  /// hardware does not order with this one, had not been waited for.
  std::set<unsigned> Races;
  uint64_t ReadAddresses = 0;   ///< A digest of the set of them.
  uint64_t StoredAddresses = 0; ///< A digest of all stores, in any order.
  uint64_t StoredValues = 0;
  uint64_t Contents = 0; ///< A digest of LDS and the buffers at the end.
  uint64_t Instructions = 0;
};

/// What the waves share.
struct Workgroup : Outcome {
  Workgroup(const Target &Gpu, unsigned LdsBytes)
      : Gpu(Gpu), Shared(SharedBase, LdsBytes), LdsWords(LdsBytes / 4 + 1) {}
  Region *find(uint64_t Address, unsigned Bytes);

  Target Gpu;
  Region Shared;
  std::vector<Region *> Regions = {&Shared};
  struct LdsWord {
    Ticket Reader, Writer;
  };
  std::vector<LdsWord> LdsWords;
  bool PausesAtSignal = false; ///< A wave does, until all have signalled.
  bool ListsAccesses = false;
};

class Wave {
public:
  Wave(Workgroup &Group, unsigned Number, unsigned ScratchBytes);

  unsigned size() const { return Group.Gpu.WaveSize; }
  uint64_t allLanes() const { return ~uint64_t{0} >> (64 - size()); }
  uint64_t exec() const {
    return (Sgpr[Exec] | uint64_t{Sgpr[Exec + 1]} << 32) & allLanes();
  }
  void trap(const llvm::Twine &Reason);

  uint64_t readScalar(const Operand &Source, Type As);
  Lanes read(const Operand &Source, Type As);
  /// \p Load is the access that brings the value, if there is one.
  void writeScalar(const Operand &Result, uint64_t Value, Ticket Load = {});
  void write(const Operand &Result, Type As, const Lanes &Values, uint64_t Mask,
             Ticket Load = {});

  Ticket issue(Queue In) { return {this, In, ++Issued[In]}; }
  /// Waits until at most \p Left accesses of the queue are in flight.
  void wait(Queue In, unsigned Left);

  /// These take a flat address, and up to four bytes.
  uint32_t load(unsigned Lane, uint64_t Address, unsigned Bytes, Ticket Access);
  void store(unsigned Lane, uint64_t Address, unsigned Bytes, uint32_t Value,
             Ticket Access);

  Workgroup &Group;
  unsigned Number;
  uint64_t Pc = 0;         ///< Of the next instruction.
  llvm::StringRef Current; ///< The text of this one.
  std::array<uint32_t, Sgprs> Sgpr;
  bool Scc = false;
  uint32_t Mode = 0;
  uint8_t Banks = 0;
  unsigned Arrivals = 0; ///< At barriers.
  unsigned Passed = 0;   ///< The barriers at which all waves have arrived.
  enum { Running, AtBarrier, Ended } State = Running;
  std::array<unsigned, Queues> Issued = {}, Finished = {};
  /// Others may pass a barrier as soon as this wave has signalled.
  std::array<unsigned, Queues> FinishedAtSignal = {};

private:
  struct VectorRegister {
    std::array<uint32_t, 64> Lane;
    std::array<Ticket, 2> Halves;
  };
  VectorRegister &use(const Operand &O, unsigned Word, Type As, Ticket Load);
  void checkLanded(Ticket Pending, Ticket Load);
  Region *locate(unsigned Lane, uint64_t &Address, unsigned Bytes);
  void checkRace(uint64_t Address, Ticket Earlier, Ticket Access);

  std::vector<VectorRegister> Vectors;
  std::array<Ticket, Sgprs> SgprLoads;
  Region Scratch;
};

inline bool Ticket::isOpen() const {
  return Owner && Number > Owner->Finished[In];
}

/// What an instruction does. Each of these binders returns none for one that is
/// not of its kind, and takes the modifiers that it understands.
using Action = std::function<void(Wave &)>;
Action bindControl(Instruction &I, const Target &Gpu);
Action bindScalar(Instruction &I, const Target &Gpu);
Action bindAccess(Instruction &I, const Target &Gpu);
Action bindCrossLane(Instruction &I, const Target &Gpu);
/// Takes one instruction, or both sides of a dual one.
Action bindVector(llvm::MutableArrayRef<Instruction> Sides, const Target &Gpu);

} // namespace coexec::execute

#endif // COEXEC_TEST_EXECUTE_MACHINE_H
