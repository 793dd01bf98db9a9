//===- AsyncMarks.cpp - A wait for a mark covers its copies ---------------===//

#include "coexec/Verify/AsyncMarks.h"
#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"

using namespace llvm;

namespace coexec::verify {
namespace {

struct MarkedCopy {
  static constexpr unsigned NotDue = ~0U;

  InFlight Pending;
  unsigned Marks = 0;      ///< That have followed it.
  unsigned DueAt = NotDue; ///< The first wait that covers it.
  unsigned CountWhenDue = 0;

  bool covers(const MarkedCopy &Other) const {
    return Pending.covers(Other.Pending) && Marks == Other.Marks &&
           DueAt == Other.DueAt && CountWhenDue <= Other.CountWhenDue;
  }
};

/// Whether \p I, or another wave that it releases, could tell an unfinished
/// copy from a finished one.
bool mayObserveCopy(const FinalInstruction &I) {
  return I.isVectorAccess() || I.Runs == Pipeline::ScalarMemory ||
         I.Runs == Pipeline::Assembly || I.has(Barrier, JumpsToRegister);
}

} // namespace

std::vector<UnawaitedCopy> findUnawaitedCopies(const FinalCode &Code) {
  // No wait tells more marks than this apart, so the count can stop there.
  unsigned EnoughMarks = 0;
  for (const FinalInstruction &I : Code.Instructions)
    if (I.has(AwaitsMark))
      EnoughMarks = std::max(EnoughMarks, I.immediate() + 1U);

  std::vector<UnawaitedCopy> Found;
  const auto Follow = [&](unsigned Copy, HardwareCounter Counter) {
    followPathsAfter(
        Code, Copy, MarkedCopy{{*Code.Target, Code[Copy], Counter}},
        [&](unsigned Index, MarkedCopy &State) {
          const FinalInstruction &I = Code[Index];
          if (State.Pending.finishesAt(I))
            return false;
          if (State.DueAt != MarkedCopy::NotDue) {
            if (mayObserveCopy(I))
              Found.push_back({Copy, State.DueAt, Counter, State.CountWhenDue});
            return !mayObserveCopy(I);
          }
          if (I.has(MarksCopies))
            State.Marks = std::min(State.Marks + 1, EnoughMarks);
          if (I.has(AwaitsMark) && State.Marks > I.immediate()) {
            State.DueAt = Index;
            State.CountWhenDue = State.Pending.neededCount();
          }
          return true;
        });
  };
  for (const auto &[Index, I] : enumerate(Code.Instructions))
    for (const HardwareCounter Counter : {LoadCnt, AsyncCnt, TensorCnt})
      if (EnoughMarks != 0 && I.has(CopiesLds) &&
          I.Streams[Counter] != NotCounted)
        Follow(Index, Counter);
  return Found;
}

} // namespace coexec::verify
