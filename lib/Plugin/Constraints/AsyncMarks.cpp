//===- AsyncMarks.cpp - What a wait for an async mark will cost -----------===//
//
// An author closes each group of copies into LDS with a mark, and later waits
// until only so many groups are unfinished. LLVM turns that into a count of
// instructions, after we have chosen an order:
//
//   buffer_load ... lds   (x2)
//   ASYNCMARK
//   buffer_load ... lds   (x2)
//   ASYNCMARK
//   WAIT_ASYNCMARK 1               s_waitcnt vmcnt(2)
//
// No copy crosses a mark, so the count is known beforehand, but for the plain
// loads that may.
//
//===----------------------------------------------------------------------===//

#include "coexec/Plugin/Constraints/Constraints.h"

using namespace llvm;

namespace coexec {
namespace {

/// LLVM remembers no more than this many around a loop.
constexpr uint64_t MaxMarks = 16;

/// Empty if the awaited group was issued before the region.
WaitCounts countsFor(const Region &R, size_t Wait, uint64_t UnfinishedGroups) {
  const size_t Size = R.Code.size();
  const size_t Reach = R.IsLoop ? Size * (UnfinishedGroups + 2) : Wait;
  std::array<unsigned, NumCounters> Younger{};
  uint64_t Marks = 0;
  WaitCounts Counts;
  for (size_t Back = 1; Back <= Reach && Marks <= UnfinishedGroups + 1;
       ++Back) {
    const Instruction &I = R.Code[(Wait + Size - Back % Size) % Size];
    Marks += I.is(OpcodeTrait::AsyncMark) ? 1 : 0;
    if (I.Op.Counts == Counter::None)
      continue;
    if (Marks > UnfinishedGroups && I.is(OpcodeTrait::CopiesLds))
      Counts.require(I.Op.Counts, Younger[indexOf(I.Op.Counts)]);
    ++Younger[indexOf(I.Op.Counts)];
  }
  return Counts;
}

} // namespace

void timeAsyncWaits(Region &R, Originals Source) {
  for (const auto &[Index, MI, I] : enumerate(Source, R.Code)) {
    if (!I.is(OpcodeTrait::AsyncWait))
      continue;
    I.Op = simpleOperation(Kind::Wait, 1, Soft);
    I.Op.Waits = countsFor(
        R, Index, std::min<uint64_t>(MI->getOperand(0).getImm(), MaxMarks));
  }
}

} // namespace coexec
