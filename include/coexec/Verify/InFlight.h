//===- InFlight.h - When an operation is known to be done -------*- C++ -*-===//
//
// A wait holds the wave until at most N operations remain on a counter. One
// that is still outstanding has every later one of its stream outstanding too,
// so it is done once its own stream has issued more than N from it onward:
//
//   ds_read_b128 v[0:3], v8      1 issued
//   global_load_lds_dword ...    1: it counts on vmcnt alone
//   s_load_dword s0, ...         1: it counts on lgkmcnt, but out of order
//   ds_read_b128 v[4:7], v9      2
//   s_waitcnt lgkmcnt(2)         both reads may remain
//   s_waitcnt lgkmcnt(1)         v[0:3] has landed
//
// An unordered operation is done only at a count of zero. A full counter holds
// back the next operation, which acts as a wait.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_VERIFY_INFLIGHT_H
#define COEXEC_VERIFY_INFLIGHT_H

#include "coexec/Verify/FinalCode.h"

namespace coexec::verify {

/// The counters that an access leaves when it is complete.
constexpr HardwareCounter CompletionCounters[] = {LoadCnt, StoreCnt, DsCnt,
                                                  KmCnt,   AsyncCnt, TensorCnt};

/// As the GPU's assembly spells it.
llvm::StringRef nameOf(const Gpu &G, HardwareCounter Counter);

/// The most operations that \p Counter can hold.
unsigned capacityOf(const Gpu &G, HardwareCounter Counter);

/// One operation on one counter, along one path.
class InFlight {
public:
  InFlight() = default;
  InFlight(const Gpu &G, const FinalInstruction &Op, HardwareCounter Counter)
      : Counter(Counter), Own(Op.Streams[Counter]),
        Capacity(capacityOf(G, Counter)) {}

  bool isTracked() const { return Own != NotCounted; }
  bool isInOrderWith(const FinalInstruction &I) const {
    return Own > Unordered && I.Streams[Counter] == Own;
  }
  /// The loosest wait that would do here.
  unsigned neededCount() const { return Issued - 1; }

  /// Returns whether the operation is done by the time that \p I issues.
  bool finishesAt(const FinalInstruction &I) {
    Issued += isInOrderWith(I) ? 1 : 0;
    return isTracked() && (I.Waits[Counter] < Issued || Issued > Capacity);
  }

  bool covers(const InFlight &Other) const { return Issued <= Other.Issued; }

private:
  HardwareCounter Counter = LoadCnt;
  Stream Own = NotCounted;
  uint8_t Capacity = 0;
  uint8_t Issued = 1;
};

} // namespace coexec::verify

#endif // COEXEC_VERIFY_INFLIGHT_H
