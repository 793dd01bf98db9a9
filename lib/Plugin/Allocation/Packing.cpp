//===- Packing.cpp - Assigns the vector registers -------------------------===//

#include "coexec/Plugin/Allocation/Packing.h"
#include "coexec/Plugin/Allocation/Shapes.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/RegisterClassInfo.h"
#include <deque>
#include <random>

using namespace llvm;

namespace coexec {
namespace {

struct Piece : Shape {
  ArrayRef<MCPhysReg> Choices;
  unsigned Displacements = 0; ///< How often it has displaced others.
  uint64_t LastSearch = 0;    ///< The last that has met it.

  uint64_t costOfDisplacing() const {
    return uint64_t{Displacements + 1} * Width * Length;
  }
};

/// Which piece has each register unit at each time.
class Board {
public:
  Board(const TargetRegisterInfo &TRI, unsigned Duration)
      : TRI(TRI), Duration(Duration), Units(TRI.getNumRegUnits()) {}

  bool isFree(const Piece &P, MCRegister R) {
    const ArrayRef<Unit> Own = unitsFrom(R);
    return all_of(P.Stretches, [&](const Stretch &S) {
      const BitVector &Taken = Own[S.Unit].Taken;
      return Taken.empty() || Taken.find_first_in(S.Begin, S.End) == -1;
    });
  }

  void add(Piece &P, MCRegister R) {
    for (const Stretch &S : P.Stretches) {
      Unit &U = unitsFrom(R)[S.Unit];
      U.Taken.resize(Duration);
      U.Taken.set(S.Begin, S.End);
      U.Owners.push_back({&P, S.Begin, S.End});
    }
  }

  void remove(const Piece &P, MCRegister R) {
    for (const Stretch &S : P.Stretches) {
      Unit &U = unitsFrom(R)[S.Unit];
      U.Taken.reset(S.Begin, S.End);
      erase_if(U.Owners, [&](const Owner &O) { return O.Is == &P; });
    }
  }

  /// The cost of displacing the pieces that keep \p P out of \p R, which it
  /// lists in \p Found. It gives up at \p Limit.
  uint64_t findConflicts(const Piece &P, MCRegister R, uint64_t Limit,
                         SmallVectorImpl<Piece *> &Found) {
    const ArrayRef<Unit> Own = unitsFrom(R);
    uint64_t Cost = 0;
    Found.clear();
    ++Searches;
    for (const Stretch &S : P.Stretches) {
      Work += Own[S.Unit].Owners.size() + 1;
      for (const Owner &O : Own[S.Unit].Owners) {
        if (O.Begin >= S.End || S.Begin >= O.End ||
            std::exchange(O.Is->LastSearch, Searches) == Searches)
          continue;
        Found.push_back(O.Is);
        Cost += O.Is->costOfDisplacing();
      }
      if (Cost >= Limit)
        break;
    }
    return Cost;
  }

  uint64_t work() const { return Work; }

private:
  struct Owner {
    Piece *Is;
    unsigned Begin, End;
  };
  /// The bits tell quickly whether there is room, and the list who has it.
  struct Unit {
    BitVector Taken;
    std::vector<Owner> Owners;
  };

  MutableArrayRef<Unit> unitsFrom(MCRegister R) {
    return MutableArrayRef(Units).drop_front(
        static_cast<unsigned>(*TRI.regunits(R).begin()));
  }

  const TargetRegisterInfo &TRI;
  unsigned Duration;
  std::vector<Unit> Units;
  uint64_t Searches = 0;
  uint64_t Work = 0;
};

class Packer {
public:
  Packer(MachineFunction &MF, const Shapes &Measured, LiveRegMatrix &Matrix)
      : MRI(MF.getRegInfo()), TRI(*MRI.getTargetRegisterInfo()), Matrix(Matrix),
        Placed(TRI, Measured.Duration), Chosen(MRI.getNumVirtRegs()) {
    // As LLVM's allocator does first. It brings our cap into force.
    MRI.freezeReservedRegs();
    Classes.runOnMachineFunction(MF);
    for (const Shape &S : Measured.All)
      if (const auto Choices = Classes.getOrder(MRI.getRegClass(S.Of->reg()));
          !Choices.empty())
        Pieces.push_back({S, Choices});
    // A value that may go in either file takes what the others leave. One that
    // lives long needs a register that is free throughout.
    const auto Rank = [&](const Piece &P) {
      const bool HasEitherFile =
          *TRI.getName(P.Choices.front()) != *TRI.getName(P.Choices.back());
      const bool IsBrief = 4 * P.Length <= Measured.Duration;
      return std::tuple(HasEitherFile, IsBrief, ~P.Width, P.Begin,
                        P.Of->reg().id());
    };
    sort(Pieces,
         [&](const Piece &A, const Piece &B) { return Rank(A) < Rank(B); });
  }

  /// Returns whether every piece has found a place.
  bool search(uint64_t WorkPerPiece) {
    for (Piece &P : Pieces)
      if (!place(P))
        Open.push_back(&P);
    for (; !Open.empty(); Open.pop_front())
      if (Placed.work() >= WorkPerPiece * Pieces.size() ||
          !(place(*Open.front()) || displaceOthers(*Open.front())))
        return false;
    return true;
  }

  /// LLVM has the last word on what may share a register.
  void assign() {
    for (const Piece &P : Pieces)
      if (const MCRegister R = chosenFor(P.Of->reg()); isAllowed(P, R))
        Matrix.assign(*P.Of, R);
  }

private:
  MCRegister &chosenFor(Register R) { return Chosen[R.virtRegIndex()]; }

  /// Whether no call, and nothing that LLVM knows of, is in the way.
  bool isAllowed(const Piece &P, MCRegister R) {
    return Matrix.checkInterference(*P.Of, R) == LiveRegMatrix::IK_Free;
  }

  bool tryToPlace(Piece &P, MCRegister R) {
    if (!Placed.isFree(P, R) || !isAllowed(P, R))
      return false;
    Placed.add(P, R);
    chosenFor(P.Of->reg()) = R;
    return true;
  }

  /// The register for \p Own with which its copy moves nothing, if any.
  MCRegister findHint(const MachineOperand &Own) {
    const MachineInstr &MI = *Own.getParent();
    if (!MI.isCopy() || Own.isImplicit())
      return {};
    const MachineOperand &Other = MI.getOperand(Own.isDef() ? 1 : 0);
    MCRegister Hint = Other.getReg().isVirtual() ? chosenFor(Other.getReg())
                                                 : Other.getReg().asMCReg();
    if (Hint && Other.getSubReg() != 0)
      Hint = TRI.getSubReg(Hint, Other.getSubReg());
    if (Hint && Own.getSubReg() != 0)
      Hint = TRI.getMatchingSuperReg(Hint, Own.getSubReg(),
                                     MRI.getRegClass(Own.getReg()));
    return Hint;
  }

  bool place(Piece &P) {
    for (const MachineOperand &MO : MRI.reg_nodbg_operands(P.Of->reg()))
      if (const MCRegister Hint = findHint(MO);
          Hint && is_contained(P.Choices, Hint) && tryToPlace(P, Hint))
        return true;
    return any_of(P.Choices, [&](MCPhysReg R) { return tryToPlace(P, R); });
  }

  bool displaceOthers(Piece &P) {
    MCRegister Best;
    uint64_t Least = std::numeric_limits<uint64_t>::max();
    SmallVector<Piece *> Displaced;
    SmallVector<Piece *> Conflicts;
    // Ties fall at random, or the same few pieces would take turns for ever.
    const size_t Start = Random() % P.Choices.size();
    for (const size_t N : seq(P.Choices.size())) {
      const MCRegister R = P.Choices[(Start + N) % P.Choices.size()];
      const uint64_t Cost = Placed.findConflicts(P, R, Least, Conflicts);
      if (Cost < Least && isAllowed(P, R)) {
        Best = R;
        Least = Cost;
        Displaced = Conflicts;
      }
    }
    for (Piece *Other : Displaced) {
      Placed.remove(*Other, std::exchange(chosenFor(Other->Of->reg()), {}));
      Open.push_back(Other);
    }
    ++P.Displacements;
    return Best && tryToPlace(P, Best);
  }

  MachineRegisterInfo &MRI;
  const TargetRegisterInfo &TRI;
  LiveRegMatrix &Matrix;
  RegisterClassInfo Classes;
  std::vector<Piece> Pieces;
  Board Placed;
  std::vector<MCRegister> Chosen; ///< By the index of the virtual register.
  std::deque<Piece *> Open;       ///< Those that have no place.
  std::minstd_rand Random;
};

} // namespace

void packRegisters(MachineFunction &MF, LiveIntervals &LIS,
                   LiveRegMatrix &Matrix, const Heuristics &Constants) {
  Packer Own(MF, Shapes(MF.getRegInfo(), LIS), Matrix);
  if (Own.search(Constants.PackingWork))
    Own.assign();
}

} // namespace coexec
