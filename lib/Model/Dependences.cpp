//===- Dependences.cpp - Register dependences -----------------------------===//

#include "coexec/Model/Dependences.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

using Access = std::pair<uint32_t, uint32_t>; // Instruction, register.

/// Writes of special registers that are overwritten before any read. Most
/// scalar instructions set SCC, and would otherwise form one chain.
DenseSet<Access> findDeadDefs(ArrayRef<Instruction> Code) {
  DenseSet<Access> Dead;
  // Maps a register to the instruction that overwrites it next. One that names
  // it twice, as "$vcc_lo = ..., implicit-def $vcc" does, must not make its own
  // definition dead.
  DenseMap<uint32_t, uint32_t> OverwrittenNext;
  for (uint32_t I = Code.size(); I-- > 0;) {
    // The next block in the layout need not be the one that runs next.
    if (Code[I].marksBlockEnd())
      OverwrittenNext.clear();
    for (const bool Writes : {true, false}) {
      for (const Operand &O : Code[I].Operands) {
        if (O.Registers.File != RegisterFile::Special || O.writes() != Writes)
          continue;
        for (uint32_t R = O.Registers.First; R < O.Registers.end(); ++R) {
          if (!Writes)
            OverwrittenNext.erase(R);
          else if (OverwrittenNext.try_emplace(R, I).first->second != I)
            Dead.insert({I, R});
        }
      }
    }
  }
  return Dead;
}

/// One past the highest register number in \p Code.
uint32_t registerLimit(ArrayRef<Instruction> Code) {
  uint32_t Limit = 0;
  for (const Instruction &I : Code)
    for (const Operand &O : I.Operands)
      Limit = std::max(Limit, O.Registers.end());
  return Limit;
}

/// Walks the code once, or twice for a loop. The first of two walks only notes
/// the last accesses to each register, so that the second finds the dependences
/// on the previous iteration. Positions keep counting through both.
class DependenceFinder {
public:
  DependenceFinder(ArrayRef<Instruction> Code, bool IsLoop)
      : Code(Code), FirstRecorded(IsLoop ? Code.size() : 0),
        DeadDefs(findDeadDefs(Code)), Registers(registerLimit(Code)),
        LatestFrom(2 * Code.size(), Nothing) {}

  std::vector<Dependence> run() {
    for (Position = 0; Position < FirstRecorded + Code.size(); ++Position) {
      const Instruction &I = Code[Position % Code.size()];
      for (const bool Writes : {false, true})
        for (const Operand &O : I.Operands)
          if (O.writes() == Writes)
            visit(O);
    }
    return std::move(Found);
  }

private:
  static constexpr uint32_t Nothing = ~0U;

  struct RegisterState {
    uint32_t Writer = Nothing;
    SmallVector<uint32_t, 2> Readers;
    SmallVector<uint32_t, 0> DeadWriters;
  };

  void visit(const Operand &O) {
    for (uint32_t R = O.Registers.First; R < O.Registers.end(); ++R) {
      RegisterState &State = Registers[R];
      if (!O.writes()) {
        add(State.Writer, &Dependence::ReadsResult);
        State.Readers.push_back(Position);
        continue;
      }
      add(State.Writer, &Dependence::OverwritesResult);
      for (const uint32_t Reader : State.Readers)
        add(Reader, &Dependence::OverwritesSource);
      if (O.Registers.File == RegisterFile::Special &&
          DeadDefs.contains({Position % Code.size(), R})) {
        State.DeadWriters.push_back(Position);
        continue;
      }
      for (const uint32_t Writer : State.DeadWriters)
        add(Writer, &Dependence::OverwritesResult);
      State.Writer = Position;
      State.Readers.clear();
      State.DeadWriters.clear();
    }
  }

  void add(uint32_t From, bool Dependence::*Reason) {
    if (From == Nothing || From == Position || Position < FirstRecorded)
      return;
    const uint32_t To = Position - FirstRecorded;
    uint32_t &Latest = LatestFrom[From];
    if (Latest == Nothing || Found[Latest].To != To) {
      Latest = Found.size();
      Dependence &New = Found.emplace_back();
      New.From = From % Code.size();
      New.To = To;
      New.Carried = From < FirstRecorded;
    }
    Found[Latest].*Reason = true;
  }

  ArrayRef<Instruction> Code;
  uint32_t FirstRecorded;
  uint32_t Position = 0;
  DenseSet<Access> DeadDefs;
  std::vector<RegisterState> Registers;
  /// For each position, the index in Found of its latest dependence, so that
  /// further reasons for the same pair are merged into it.
  std::vector<uint32_t> LatestFrom;
  std::vector<Dependence> Found;
};

} // namespace

std::vector<Dependence> findDependences(ArrayRef<Instruction> Code,
                                        bool IsLoop) {
  return DependenceFinder(Code, IsLoop).run();
}

} // namespace coexec
