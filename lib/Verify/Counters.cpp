//===- Counters.cpp - What counts on which counter, and what waits --------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Viewer.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// A counter's streams only need to differ from each other.
enum : Stream { Ordered = Unordered + 1, Second, Third };

void countScalar(const Gpu &G, FinalInstruction &I) {
  const bool Accesses = I.Runs == Pipeline::ScalarMemory;
  if (Accesses || I.has(CountsAsScalarLoad))
    I.Streams[G.HasSplitWaits ? KmCnt : DsCnt] = Unordered;
  if (Accesses)
    I.Streams[XCnt] = Unordered;
}

void countCacheControl(const Gpu &G, FinalInstruction &I) {
  if (I.has(CountsAsLoad))
    I.Streams[LoadCnt] = Ordered;
  else if (G.HasSplitWaits)
    I.Streams[StoreCnt] = Ordered;
}

void countMemory(const Gpu &G, FinalInstruction &I) {
  if (I.has(Tensor)) {
    I.Streams[TensorCnt] = Ordered;
    return;
  }
  I.Streams[XCnt] = Ordered;
  I.Streams[VmVsrc] = I.has(Flat) ? Second : Third;
  if (I.has(Prefetch))
    return;
  if (I.has(Async)) {
    I.Streams[AsyncCnt] = I.has(FillsLds) ? Ordered : Second;
    return;
  }
  const bool Returns = !I.has(WritesMemory) || I.has(ReturnsData);
  // On CDNA, a flat access leaves at once the counter that it does not need.
  const Stream Own =
      I.has(Flat) && G.FlatReturnsOutOfOrder ? Unordered : Stream{Ordered};
  I.Streams[Returns || !G.HasStoreCounter ? LoadCnt : StoreCnt] = Own;
  if (I.has(Flat))
    I.Streams[DsCnt] = Own;
}

} // namespace

void assignStreams(const Gpu &G, FinalInstruction &I) {
  if (I.has(Nop))
    return;
  if (I.isValu()) {
    I.Streams[VaVdst] = Unordered; // VectorProgress knows more.
  } else if (I.Runs == Pipeline::Lds) {
    I.Streams[I.has(Async) ? AsyncCnt : DsCnt] = Ordered;
    I.Streams[VmVsrc] = Ordered;
  } else if (I.Runs != Pipeline::Memory) {
    countScalar(G, I);
  } else if (I.has(CacheControl)) {
    countCacheControl(G, I);
  } else {
    countMemory(G, I);
  }
}

void assignWaits(const Gpu &G, ArrayRef<CountField> Fields,
                 FinalInstruction &I) {
  if (I.has(DrainsTranslations, EndsFlow))
    I.Waits[XCnt] = 0;
  // A callee waits for everything on entry, and again before it returns.
  if (I.has(AwaitsEverything, Call))
    I.Waits.fill(0);
  for (const CountField &Field : Fields)
    I.Waits[Field.Of] = Field.countIn(I.immediate(), G.HasGfx9WaitcntLayout);
}

StringRef nameOf(const Gpu &G, HardwareCounter Counter) {
  constexpr StringRef Before12[] = {"vmcnt", "vscnt", "lgkmcnt"};
  constexpr StringRef Since12[] = {"loadcnt", "storecnt", "dscnt",
                                   "kmcnt",   "asynccnt", "tensorcnt",
                                   "xcnt",    "va_vdst",  "vm_vsrc"};
  return !G.HasSplitWaits && Counter <= DsCnt ? Before12[Counter]
                                              : Since12[Counter];
}

unsigned capacityOf(const Gpu &G, HardwareCounter Counter) {
  // The largest count that fits the wait's field.
  switch (Counter) {
  case DsCnt:
    return G.MaxLdsCount;
  case VaVdst:
    return 15;
  case VmVsrc:
    return 7;
  default:
    return 63;
  }
}

} // namespace coexec::verify
