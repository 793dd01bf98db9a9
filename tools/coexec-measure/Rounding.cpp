//===- Rounding.cpp - Results that differ only in last bits ---------------===//

#include "Rounding.h"
#include "llvm/ADT/Sequence.h"
#include <cmath>
#include <cstring>

using namespace llvm;
using coexec::tune::Element;

namespace coexec::measure {
namespace {

constexpr size_t Neighbours = 1024;

/// A narrow result is rounded once from a wider sum, so it is off by a step or
/// two. A wide one holds the errors of all its terms.
double toleranceOf(Element Type) {
  switch (Type) {
  case Element::F64:
    return 0x1p-43;
  case Element::F32:
    return 0x1p-14;
  case Element::F16:
    return 0x1p-9;
  case Element::BF16:
    return 0x1p-6;
  case Element::E4M3:
  case Element::E4M3Fnuz:
    return 0x1p-3;
  default:
    return 0x1p-2;
  }
}

/// Of the finite elements that are not zero, rounded down to a power of two.
/// Without their signs, floats have the order of their bits.
double medianSize(Element Type, StringRef Bytes) {
  const unsigned Size = sizeOf(Type);
  const uint64_t Infinite = encode(Type, HUGE_VAL);
  SmallVector<uint64_t, Neighbours> Sizes;
  for (size_t At = 0; At + Size <= Bytes.size(); At += Size) {
    uint64_t Bits = 0;
    std::memcpy(&Bits, &Bytes.data()[At], Size);
    Bits &= maskTrailingOnes<uint64_t>(8 * Size - 1);
    if (Bits != 0 && Bits < Infinite)
      Sizes.push_back(Bits);
  }
  if (Sizes.empty())
    return 0;
  auto *Median = Sizes.begin() + Sizes.size() / 2;
  std::nth_element(Sizes.begin(), Median, Sizes.end());
  constexpr int Largest = std::numeric_limits<double>::max_exponent;
  const int Above =
      *partition_point(seq(-Largest, Largest + 1), [&](int Power) {
        return encode(Type, std::ldexp(1, Power)) <= *Median;
      });
  return std::ldexp(1, Above - 1);
}

} // namespace

bool differsOnlyByRounding(Element Type, StringRef Actual,
                           StringRef Reference) {
  const size_t Step = Neighbours * sizeOf(Type);
  const double Relative = toleranceOf(Type);
  for (size_t At = 0; At < Reference.size(); At += Step) {
    const StringRef Ours = Actual.substr(At, Step);
    const StringRef Theirs = Reference.substr(At, Step);
    if (Ours != Theirs &&
        !findMismatch(Type, Ours, Theirs,
                      {Relative * medianSize(Type, Theirs), Relative})
             .empty())
      return false;
  }
  return true;
}

} // namespace coexec::measure
