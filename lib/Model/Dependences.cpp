//===- Dependences.cpp - Who waits for whose registers --------------------===//

#include "coexec/Model/Dependences.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace coexec {
namespace {

using Access = std::pair<uint32_t, uint32_t>; // Instruction, register.

/// Writes of special registers that are overwritten before any read. Most
/// scalar instructions set SCC, and would otherwise form one chain.
DenseSet<Access> findUnreadWrites(ArrayRef<Instruction> Code) {
  DenseSet<Access> Unread;
  DenseSet<uint32_t> OverwrittenNext;
  for (uint32_t I = Code.size(); I-- > 0;) {
    for (const bool Writes : {true, false}) {
      for (const Operand &O : Code[I].Operands) {
        if (O.Registers.File != RegisterFile::Special || O.writes() != Writes)
          continue;
        for (uint32_t R = O.Registers.First; R < O.Registers.end(); ++R) {
          if (!Writes)
            OverwrittenNext.erase(R);
          else if (!OverwrittenNext.insert(R).second)
            Unread.insert({I, R});
        }
      }
    }
  }
  return Unread;
}

/// Walks the code, twice for a loop. A position past the end is in the second
/// walk, which alone is recorded.
class Finder {
public:
  Finder(ArrayRef<Instruction> Code, bool IsLoop)
      : Code(Code), Recorded(IsLoop ? Code.size() : 0),
        UnreadWrites(findUnreadWrites(Code)), Registers(registerLimit(Code)),
        LatestFrom(2 * Code.size(), Nothing) {}

  std::vector<Dependence> run() {
    for (Position = 0; Position < Recorded + Code.size(); ++Position) {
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

  struct History {
    uint32_t Writer = Nothing;
    SmallVector<uint32_t, 2> Readers;
    SmallVector<uint32_t, 0> UnreadWriters;
  };

  void visit(const Operand &O) {
    for (uint32_t R = O.Registers.First; R < O.Registers.end(); ++R) {
      History &H = Registers[R];
      if (!O.writes()) {
        add(H.Writer, &Dependence::ReadsResult);
        H.Readers.push_back(Position);
        continue;
      }
      add(H.Writer, &Dependence::OverwritesResult);
      for (const uint32_t Reader : H.Readers)
        add(Reader, &Dependence::OverwritesSource);
      if (O.Registers.File == RegisterFile::Special &&
          UnreadWrites.contains({Position % Code.size(), R})) {
        H.UnreadWriters.push_back(Position);
        continue;
      }
      for (const uint32_t Writer : H.UnreadWriters)
        add(Writer, &Dependence::OverwritesResult);
      H.Writer = Position;
      H.Readers.clear();
      H.UnreadWriters.clear();
    }
  }

  void add(uint32_t From, bool Dependence::*Reason) {
    if (From == Nothing || From == Position || Position < Recorded)
      return;
    const uint32_t To = Position - Recorded;
    uint32_t &Latest = LatestFrom[From];
    if (Latest == Nothing || Found[Latest].To != To) {
      Latest = Found.size();
      Dependence &New = Found.emplace_back();
      New.From = From % Code.size();
      New.To = To;
      New.Carried = From < Recorded;
    }
    Found[Latest].*Reason = true;
  }

  ArrayRef<Instruction> Code;
  uint32_t Recorded;
  uint32_t Position = 0;
  DenseSet<Access> UnreadWrites;
  std::vector<History> Registers;
  std::vector<uint32_t> LatestFrom; ///< Indices into Found, to merge reasons.
  std::vector<Dependence> Found;
};

} // namespace

uint32_t registerLimit(ArrayRef<Instruction> Code) {
  uint32_t Limit = 0;
  for (const Instruction &I : Code)
    for (const Operand &O : I.Operands)
      Limit = std::max(Limit, O.Registers.end());
  return Limit;
}

std::vector<Dependence> findDependences(ArrayRef<Instruction> Code,
                                        bool IsLoop) {
  return Finder(Code, IsLoop).run();
}

} // namespace coexec
