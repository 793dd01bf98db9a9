//===- Sides.cpp - What stays on its side of what -------------------------===//

#include "coexec/Check/Reordering.h"
#include "llvm/CodeGen/MachineFunction.h"

using namespace llvm;

namespace coexec {
namespace {

enum Work : uint8_t {
  Scalar,
  Vector,
  Transcendental,
  Matrix,
  GlobalRead,
  UnchangingRead, ///< Also global.
  GlobalWrite,
  LdsRead,
  LdsWrite,
  ScalarRead,
  Synchronisation,
  NumKinds
};
using Kinds = std::bitset<NumKinds>;

Kinds only(std::initializer_list<Work> List) {
  Kinds Set;
  for (const Work W : List)
    Set.set(W);
  return Set;
}

bool isHint(StringRef Name) {
  return Name.starts_with("SCHED_") || Name == "IGLP_OPT";
}

bool synchronises(StringRef Name) {
  return Name.starts_with("S_WAIT") || Name.starts_with("S_BARRIER") ||
         Name == "ATOMIC_FENCE" || Name == "WAVE_BARRIER";
}

/// Empty for what moves no data, and so is only bound by its registers.
std::optional<Work> workOf(const MachineInstr &MI) {
  const StringRef Name = opcodeOf(MI);
  if (synchronises(Name))
    return Synchronisation;
  if (MI.isMetaInstruction() || MI.isCopy())
    return std::nullopt;
  if (MI.mayLoadOrStore(MachineInstr::IgnoreBundle)) {
    const bool Writes = MI.mayStore(MachineInstr::IgnoreBundle);
    if (Name.starts_with("DS_") || (Name.starts_with("FLAT_") && !Writes))
      return Writes ? LdsWrite : LdsRead;
    if (Name.starts_with("S_"))
      return ScalarRead;
    if (Writes)
      return GlobalWrite;
    return isConstantLoad(MI) ? UnchangingRead : GlobalRead;
  }
  if (Name.starts_with("S_"))
    return Scalar;
  if (!Name.starts_with("V_"))
    return std::nullopt;
  if (Name.contains("MFMA") || Name.contains("WMMA"))
    return Matrix;
  for (const StringRef Function : {"_EXP_", "_LOG_", "_RCP_", "_RSQ_", "_SQRT_",
                                   "_SIN_", "_COS_", "_TANH_"})
    if (Name.contains(Function) && !Name.contains("FREXP"))
      return Transcendental;
  return Vector;
}

Kinds heldByMask(int64_t Mask) {
  const auto Unless = [&](int64_t Bits, Work W) {
    return (Mask & Bits) != 0 ? Kinds() : only({W});
  };
  return Unless(0x5, Scalar) | Unless(0x3, Vector) |
         Unless(0x401, Transcendental) | Unless(0x9, Matrix) |
         Unless(0x30, GlobalRead) | Unless(0x30, UnchangingRead) |
         Unless(0x50, GlobalWrite) | Unless(0x180, LdsRead) |
         Unless(0x280, LdsWrite);
}

/// The kinds of work that may not cross \p MI.
Kinds heldBy(const MachineInstr &MI, bool HintsBind) {
  const StringRef Name = opcodeOf(MI);
  const Kinds Memory = only({GlobalRead, UnchangingRead, GlobalWrite, LdsRead,
                             LdsWrite, ScalarRead, Synchronisation});
  if (isHint(Name))
    return !HintsBind                ? Kinds()
           : Name == "SCHED_BARRIER" ? heldByMask(MI.getOperand(0).getImm())
                                     : Kinds().set();
  if (synchronises(Name))
    return Memory & ~only({UnchangingRead}) &
           ~(isLdsOnly(MI) ? only({GlobalRead}) : Kinds());
  if (Name == "S_SETPRIO")
    return ~only({Scalar});
  if (MI.isInlineAsm() || MI.isCall() || MI.isTerminator() || MI.isPosition())
    return Kinds().set();
  if (MI.mayLoadOrStore(MachineInstr::IgnoreBundle) && !MI.isBundle())
    return MI.hasOrderedMemoryRef() || isAtomicOrVolatile(MI) ||
                   MI.hasUnmodeledSideEffects()
               ? Memory
               : Kinds();
  return MI.hasUnmodeledSideEffects() ? Kinds().set() : Kinds();
}

} // namespace

std::optional<Violation> checkSides(const Reordering &R, bool HintsBind) {
  // Of the instructions so far, the one that is now last, for each kind: among
  // those that are of it, and among those that hold it.
  using Last = std::array<std::optional<unsigned>, NumKinds>;
  Last Members;
  Last Holders;
  for (const auto [Was, MI, Position] : enumerate(R.Before, R.NewPosition)) {
    if (MI->isTerminator() && Position != Was)
      return Violation{MI, "no longer ends its block"};
    const Kinds Held = heldBy(*MI, HintsBind);
    Kinds Own;
    if (const std::optional<Work> W = workOf(*MI))
      Own.set(*W);
    else if (Held.all())
      Own.set(Synchronisation);
    for (unsigned W = 0; W < NumKinds; ++W) {
      if (Own[W] && Holders[W] > Position)
        return Violation{MI,
                         "crosses " + quote(*R.After[Holders[W].value_or(0)])};
      if (Held[W] && Members[W] > Position)
        return Violation{R.After[Members[W].value_or(0)],
                         "crosses " + quote(*MI)};
      if (Own[W])
        Members[W] = std::max(Members[W].value_or(0), Position);
      if (Held[W])
        Holders[W] = std::max(Holders[W].value_or(0), Position);
    }
  }
  return std::nullopt;
}

} // namespace coexec
