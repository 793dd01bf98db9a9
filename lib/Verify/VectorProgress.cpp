//===- VectorProgress.cpp - When a vector instruction is done -------------===//

#include "coexec/Verify/VectorProgress.h"
#include "coexec/Verify/InFlight.h"

using namespace llvm;

namespace coexec::verify {
namespace {

// The least of AMD's figures over all shapes, since less is known to be wrong.
constexpr unsigned UntilSourcesRead = 9;
constexpr unsigned UntilResultWritten = 21;
constexpr unsigned UntilResultWrittenAmidProducts = 11;
constexpr unsigned ManyProducts = 5;

bool isOnMatrixUnit(const FinalInstruction &I) {
  return I.Shape && I.Shape->Hazards.ResultToFactor != 0;
}

bool isOrderedProduct(const FinalInstruction &I) {
  return isOnMatrixUnit(I) && I.Operands.front().Regs.count() >= 8;
}

bool isPlain(const FinalInstruction &I) {
  return !isOnMatrixUnit(I) && !I.has(Transcendental | DoublePrecision);
}

/// A scaled WMMA is two instructions to the counter (pull request 196353).
unsigned countOf(const FinalInstruction &I) {
  return I.Shape && I.Opcode.contains("_SCALE") ? 2 : 1;
}

void addUpTo(uint8_t &Count, unsigned More, unsigned Limit) {
  Count = std::min(Count + More, Limit);
}

} // namespace

VectorProgress::VectorProgress(const Gpu &G, const FinalInstruction &Valu)
    : G(&G), Own(Valu.Streams[VaVdst]),
      HoldsBackPlainOnes(isOrderedProduct(Valu)) {}

bool VectorProgress::finishesAt(const FinalInstruction &I) {
  const unsigned Capacity = capacityOf(*G, VaVdst);
  if (I.Streams[VaVdst] != NotCounted) {
    const unsigned Count = countOf(I);
    const bool IsOwn = I.Streams[VaVdst] == Own;
    InPipeline += IsOwn ? Count : 0;
    HoldsBackPlainOnes |= isOrderedProduct(I);
    if (IsOwn || isOrderedProduct(I) || (HoldsBackPlainOnes && isPlain(I)))
      addUpTo(InOrder, Count, Capacity + 1);
    addUpTo(Later, Count, UntilResultWritten);
    addUpTo(LaterProducts, isOnMatrixUnit(I) ? Count : 0, ManyProducts);
  }
  // A full counter holds back the next instruction, which acts as a wait.
  const unsigned Left = std::min<unsigned>(I.Waits[VaVdst], Capacity);
  IsDoneInOrder |= Left < InOrder;
  return Left < InPipeline;
}

Severity VectorProgress::severityOfUse(bool OfResult) const {
  if (G->Isa != Family::Gfx125)
    return Severity::Wrong;
  if (IsDoneInOrder && !G->IsFirstStepping)
    return Severity::FirstStepping;
  const unsigned Needed = !OfResult ? UntilSourcesRead
                          : LaterProducts < ManyProducts
                              ? UntilResultWritten
                              : UntilResultWrittenAmidProducts;
  return Later >= Needed ? Severity::Close : Severity::Wrong;
}

bool VectorProgress::covers(const VectorProgress &Other) const {
  const bool CoversOrder =
      Other.IsDoneInOrder || (!IsDoneInOrder && InOrder <= Other.InOrder &&
                              HoldsBackPlainOnes <= Other.HoldsBackPlainOnes);
  return InPipeline <= Other.InPipeline && CoversOrder &&
         Later <= Other.Later && LaterProducts <= Other.LaterProducts;
}

} // namespace coexec::verify
