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

/// A scaled WMMA is two instructions to the counter (pull request 196353).
unsigned countOf(const FinalInstruction &I) {
  return I.Shape && I.has(Scaled) ? 2 : 1;
}

void addUpTo(uint8_t &Count, unsigned More, unsigned Limit) {
  Count = std::min(Count + More, Limit);
}

} // namespace

VectorProgress::Order::Order(const FinalInstruction &Valu, bool OrdersProducts,
                             bool MergesDoubles)
    : OrdersProducts(OrdersProducts), MergesDoubles(MergesDoubles),
      Own(unitOf(Valu)),
      HoldsBackPlainOnes(OrdersProducts && isOrderedProduct(Valu)) {}

VectorProgress::Unit
VectorProgress::Order::unitOf(const FinalInstruction &I) const {
  if (isOnMatrixUnit(I))
    return Unit::Matrix;
  if (I.has(Transcendental))
    return Unit::Transcendental;
  return I.has(DoublePrecision) && (!MergesDoubles || I.has(BasicArithmetic))
             ? Unit::Double
             : Unit::Plain;
}

void VectorProgress::Order::issue(const FinalInstruction &I,
                                  unsigned Capacity) {
  if (I.Streams[VaVdst] != NotCounted) {
    const bool IsOrdered = OrdersProducts && isOrderedProduct(I);
    HoldsBackPlainOnes |= IsOrdered;
    if (unitOf(I) == Own || IsOrdered ||
        (HoldsBackPlainOnes && unitOf(I) == Unit::Plain))
      addUpTo(Outstanding, countOf(I), Capacity + 1);
  }
  // A full counter holds back the next instruction, which acts as a wait.
  IsDone |= std::min<unsigned>(I.Waits[VaVdst], Capacity) < Outstanding;
}

bool VectorProgress::Order::covers(const Order &Other) const {
  return Other.IsDone || (!IsDone && Outstanding <= Other.Outstanding &&
                          HoldsBackPlainOnes <= Other.HoldsBackPlainOnes);
}

VectorProgress::VectorProgress(const Gpu &G, const FinalInstruction &Valu)
    : G(&G), Sure(Valu, /*OrdersProducts=*/false, /*MergesDoubles=*/false),
      AfterFirstStepping(Valu, G.Isa == Family::Gfx125 && !G.IsFirstStepping,
                         /*MergesDoubles=*/false),
      AsLlvmCounts(Valu, AfterFirstStepping.OrdersProducts,
                   /*MergesDoubles=*/true) {}

bool VectorProgress::finishesAt(const FinalInstruction &I) {
  for (Order *View : {&Sure, &AfterFirstStepping, &AsLlvmCounts})
    View->issue(I, capacityOf(*G, VaVdst));
  if (I.Streams[VaVdst] != NotCounted) {
    addUpTo(Later, countOf(I), UntilResultWritten);
    addUpTo(LaterProducts, isOnMatrixUnit(I) ? countOf(I) : 0, ManyProducts);
  }
  return Sure.IsDone;
}

void VectorProgress::weigh(Finding &F, bool OfResult) const {
  const unsigned Needed = !OfResult ? UntilSourcesRead
                          : LaterProducts < ManyProducts
                              ? UntilResultWritten
                              : UntilResultWrittenAmidProducts;
  if (AfterFirstStepping.IsDone) {
    F.Is = Severity::FirstStepping;
  } else if (G->Isa == Family::Gfx125 && Later >= Needed) {
    F.Is = Severity::Close;
    F.What += ", though AMD has measured such a distance to be enough";
  } else if (AsLlvmCounts.IsDone) {
    F.Is = Severity::Unknown;
    F.What += ", unless the f64 instructions here finish in order with the "
              "others, as LLVM assumes";
  }
}

bool VectorProgress::covers(const VectorProgress &Other) const {
  return Sure.covers(Other.Sure) &&
         AfterFirstStepping.covers(Other.AfterFirstStepping) &&
         AsLlvmCounts.covers(Other.AsLlvmCounts) && Later <= Other.Later &&
         LaterProducts <= Other.LaterProducts;
}

} // namespace coexec::verify
