//===- Copies.cpp - Copies between global memory and LDS ------------------===//
//
// A copy into LDS has no register that shows who reads its data, and reading
// one buffer while another fills is the usual way. So two cases alone are
// reported: a read of the very address that a copy is filling, and a copy that
// no wait ever finishes. Tensor copies also have a limit on how many may be in
// flight.
//
//===----------------------------------------------------------------------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Paths.h"
#include "coexec/Verify/Verifier.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// A barrier in LDS can count a copy in, and a wave can poll it. Which copies
/// it counts is in memory or in a descriptor, where we cannot see it.
bool usesLdsBarriers(const FinalCode &Code) {
  return any_of(Code.Instructions,
                [](const FinalInstruction &I) { return I.has(ArrivesInLds); });
}

/// The first VGPR source, which for a copy too is the address in LDS.
std::optional<Registers> ldsAddressOf(const FinalInstruction &I) {
  for (const RegisterUse &Use : I.Operands)
    if (!Use.writes() && Use.Regs.isVgpr())
      return Use.Regs;
  return std::nullopt;
}

/// What an LDS access or an async copy adds to its address. Both end in the
/// offset and one more immediate.
std::optional<int64_t> offsetOf(const FinalInstruction &I) {
  const auto Immediates =
      to_vector(make_filter_range(I.Inst, std::mem_fn(&MCOperand::isImm)));
  if (I.has(HasTwoOffsets) || Immediates.size() != 2)
    return std::nullopt;
  return Immediates.front().getImm();
}

void findReadOfOwnAddress(const FinalCode &Code, unsigned Copy, Severity Is,
                          Findings &Found) {
  const std::optional<Registers> Address = ldsAddressOf(Code[Copy]);
  const std::optional<int64_t> Offset = offsetOf(Code[Copy]);
  if (!Address || !Offset)
    return;
  followPathsAfter(
      Code, Copy, InFlight(*Code.Target, Code[Copy], AsyncCnt),
      [&](unsigned Index, InFlight &Pending) {
        const FinalInstruction &I = Code[Index];
        const unsigned Needed = Pending.neededCount();
        if (Pending.finishesAt(I))
          return false;
        if (I.has(ReadsLds) && ldsAddressOf(I) == Address &&
            offsetOf(I) == Offset)
          Found.add({Rule::Wait, Is, Index, Copy,
                     formatv("reads the LDS that {{0} may not have filled yet; "
                             "it needs a wait for asynccnt({0})",
                             Needed)});
        // Past a branch or under another mask, these may be other lanes or
        // another trip, and the same register need not mean the same data.
        return !I.writes(*Address) && !I.writes(Exec) && !I.isBranch();
      });
}

void findReadWithoutAnyWait(const FinalCode &Code, unsigned Copy,
                            HardwareCounter Counter, Findings &Found) {
  std::optional<unsigned> Read;
  bool IsAwaited = false;
  followPathsAfter(Code, Copy, Reached(), [&](unsigned Index, Reached) {
    IsAwaited |= Code[Index].Waits[Counter] != FinalInstruction::NoWait;
    if (!Read && Code[Index].has(ReadsLds))
      Read = Index;
    return !IsAwaited;
  });
  if (Read && !IsAwaited)
    Found.add({Rule::Wait, Severity::Unknown, *Read, Copy,
               formatv("may read the LDS that {{0} fills, and no wait for {0} "
                       "ever follows that copy",
                       nameOf(*Code.Target, Counter))});
}

/// The copies in flight, from one copy on.
struct Backlog {
  unsigned Copies = 1;
  bool covers(const Backlog &Other) const { return Copies >= Other.Copies; }
};

void findLongBacklog(const FinalCode &Code, unsigned First, Severity Is,
                     Findings &Found) {
  const unsigned Most = Code.Target->MaxTensorCopies;
  followPathsAfter(Code, First, Backlog(), [&](unsigned Index, Backlog &Now) {
    const FinalInstruction &I = Code[Index];
    // The first copy is done, so a walk from a later one takes over.
    if (I.Waits[TensorCnt] < Now.Copies)
      return false;
    if (I.Streams[TensorCnt] == NotCounted || ++Now.Copies <= Most)
      return true;
    Found.add({Rule::Wait, Is, Index, First,
               formatv("makes more than {0} tensor copies in flight, from {{0} "
                       "on; it needs a wait for tensorcnt({1})",
                       Most, Most - 1)});
    return false;
  });
}

} // namespace

void checkCopies(const FinalCode &Code, Findings &Found) {
  const Severity Is =
      usesLdsBarriers(Code) ? Severity::Unknown : Severity::Wrong;
  for (const auto &[Index, I] : enumerate(Code.Instructions)) {
    if (I.Streams[TensorCnt] != NotCounted)
      findLongBacklog(Code, Index, Is, Found);
    if (!I.has(FillsLds))
      continue;
    if (I.Streams[AsyncCnt] != NotCounted)
      findReadOfOwnAddress(Code, Index, Is, Found);
    for (const HardwareCounter Counter : {LoadCnt, AsyncCnt, TensorCnt})
      if (I.Streams[Counter] != NotCounted)
        findReadWithoutAnyWait(Code, Index, Counter, Found);
  }
}

} // namespace coexec::verify
