//===- Counters.cpp - What counts on which counter, and what waits --------===//

#include "coexec/Verify/InFlight.h"
#include "coexec/Verify/Viewer.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace coexec::verify {
namespace {

/// A counter's streams only need to differ from each other.
enum : Stream { Ordered = Unordered + 1, Second, Third };

void countScalar(const Gpu &G, FinalInstruction &I) {
  const bool Accesses = I.Runs == Pipeline::ScalarMemory;
  if (Accesses || I.Opcode.starts_with("S_SENDMSG") ||
      I.Opcode.starts_with("S_GET_BARRIER_STATE"))
    I.Streams[G.HasSplitWaits ? KmCnt : DsCnt] = Unordered;
  if (Accesses)
    I.Streams[XCnt] = Unordered;
}

void countCacheControl(const Gpu &G, FinalInstruction &I) {
  if (G.HasSplitWaits)
    I.Streams[I.Opcode == "GLOBAL_INV" ? LoadCnt : StoreCnt] = Ordered;
  else if (I.Opcode == "BUFFER_WBL2")
    I.Streams[LoadCnt] = Ordered;
}

void countMemory(const Gpu &G, FinalInstruction &I) {
  if (I.Opcode.starts_with("TENSOR_")) {
    I.Streams[TensorCnt] = Ordered;
    return;
  }
  I.Streams[XCnt] = Ordered;
  I.Streams[VmVsrc] = I.has(Flat) ? Second : Third;
  if (I.Opcode.contains("PREFETCH"))
    return;
  if (I.Opcode.contains("ASYNC")) {
    I.Streams[AsyncCnt] = I.has(FillsLds) ? Ordered : Second;
    return;
  }
  const bool Returns = !I.has(WritesMemory) || I.Opcode.contains("_RTN");
  // On CDNA, a flat access leaves at once the counter that it does not need.
  const Stream Own =
      I.has(Flat) && G.FlatReturnsOutOfOrder ? Unordered : Stream{Ordered};
  I.Streams[Returns || !G.HasStoreCounter ? LoadCnt : StoreCnt] = Own;
  if (I.has(Flat))
    I.Streams[DsCnt] = Own;
}

/// The hardware finishes address translation before any of these.
bool drainsTranslations(const FinalInstruction &I) {
  return I.has(SwitchesBanks | SetsHardwareRegister | GetsHardwareRegister |
               Call) ||
         I.Opcode.starts_with("S_BARRIER_") ||
         I.Opcode.starts_with("S_SENDMSG") ||
         I.Opcode.starts_with("S_CBRANCH") || I.Opcode == "S_TRAP" ||
         !I.FallsThrough;
}

} // namespace

void assignStreams(const Gpu &G, FinalInstruction &I) {
  if (I.has(Nop))
    return;
  if (I.isValu()) {
    I.Streams[VaVdst] = Unordered; // VectorProgress knows more.
  } else if (I.Runs == Pipeline::Lds) {
    I.Streams[I.Opcode.contains("ASYNC") ? AsyncCnt : DsCnt] = Ordered;
    I.Streams[VmVsrc] = Ordered;
  } else if (I.Runs != Pipeline::Memory) {
    countScalar(G, I);
  } else if (I.has(CacheControl)) {
    countCacheControl(G, I);
  } else {
    countMemory(G, I);
  }
}

void assignWaits(const Gpu &G, FinalInstruction &I) {
  const auto Field = [&](unsigned Shift, unsigned Width) {
    return static_cast<uint8_t>(I.Immediate >> Shift & ((1U << Width) - 1));
  };
  if (drainsTranslations(I))
    I.Waits[XCnt] = 0;
  // A callee waits for everything on entry, and again before it returns.
  if (I.Opcode == "S_WAIT_IDLE" || I.has(Call)) {
    I.Waits.fill(0);
  } else if (I.Opcode == "S_WAITCNT") {
    I.Waits[LoadCnt] =
        G.HasGfx9WaitcntLayout ? Field(0, 4) | Field(14, 2) << 4 : Field(10, 6);
    I.Waits[DsCnt] = G.HasGfx9WaitcntLayout ? Field(8, 4) : Field(4, 6);
  } else if (I.Opcode == "S_WAITCNT_DEPCTR") {
    I.Waits[VaVdst] = Field(12, 4);
    I.Waits[VmVsrc] = Field(2, 3);
  } else if (I.Opcode.ends_with("CNT_DSCNT")) {
    I.Waits[I.Opcode.contains("LOAD") ? LoadCnt : StoreCnt] = Field(8, 6);
    I.Waits[DsCnt] = Field(0, 6);
  } else if (I.Opcode.starts_with("S_WAIT")) {
    const auto Named =
        StringSwitch<HardwareCounter>(I.Opcode.rsplit('_').second)
            .Case("LOADCNT", LoadCnt)
            .Case("VMCNT", LoadCnt)
            .Case("STORECNT", StoreCnt)
            .Case("VSCNT", StoreCnt)
            .Case("DSCNT", DsCnt)
            .Case("LGKMCNT", DsCnt)
            .Case("KMCNT", KmCnt)
            .Case("ASYNCCNT", AsyncCnt)
            .Case("TENSORCNT", TensorCnt)
            .Case("XCNT", XCnt)
            .Default(NumHardwareCounters);
    if (Named != NumHardwareCounters)
      I.Waits[Named] = Field(0, 6);
  }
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
