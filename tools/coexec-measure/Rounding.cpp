//===- Rounding.cpp - Results that differ only in last bits ---------------===//

#include "Rounding.h"
#include "llvm/ADT/Sequence.h"
#include <cmath>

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

/// Without their signs, floats have the order of their bits. That spares most
/// elements the slow conversion to a double.
class Comparison {
public:
  explicit Comparison(Element Type)
      : Type(Type), Size(sizeOf(Type)), Relative(toleranceOf(Type)),
        SignBit(uint64_t{1} << (8 * Size - 1)),
        Infinite(encode(Type, HUGE_VAL)),
        Steps(encode(Type, 1 + Relative) - encode(Type, 1)) {}

  bool agree(StringRef Actual, StringRef Reference) const {
    std::optional<double> Absolute;
    for (size_t At = 0; At < Reference.size(); At += Size) {
      if (areClose(bitsAt(Actual, At), bitsAt(Reference, At)))
        continue;
      if (!Absolute)
        Absolute = Relative * medianSize(Reference);
      if (!findMismatch(Type, Actual.substr(At, Size),
                        Reference.substr(At, Size), {*Absolute, Relative})
               .empty())
        return false;
    }
    return true;
  }

private:
  uint64_t bitsAt(StringRef Bytes, size_t At) const {
    uint64_t Bits = 0;
    for (const unsigned Byte : seq(Size))
      Bits |= uint64_t{Bytes.bytes_begin()[At + Byte]} << 8 * Byte;
    return Bits;
  }

  /// Whether it is finite, and not zero.
  bool hasSize(uint64_t Bits) const {
    return (Bits & ~SignBit) != 0 && (Bits & ~SignBit) < Infinite;
  }

  bool areClose(uint64_t A, uint64_t B) const {
    return A == B || (hasSize(A) && hasSize(B) && ((A ^ B) & SignBit) == 0 &&
                      AbsoluteDifference(A, B) <= Steps);
  }

  /// Rounded down to a power of two.
  double medianSize(StringRef Bytes) const {
    SmallVector<uint64_t, Neighbours> Sizes;
    for (size_t At = 0; At < Bytes.size(); At += Size)
      if (const uint64_t Bits = bitsAt(Bytes, At); hasSize(Bits))
        Sizes.push_back(Bits & ~SignBit);
    if (Sizes.empty())
      return 0;
    auto *Median = Sizes.begin() + Sizes.size() / 2;
    std::nth_element(Sizes.begin(), Median, Sizes.end());
    constexpr int Largest = std::numeric_limits<double>::max_exponent;
    const auto IsBelow = [&](int Power) {
      return encode(Type, std::ldexp(1, Power)) <= *Median;
    };
    return std::ldexp(1, *partition_point(seq(-Largest, Largest + 1), IsBelow) -
                             1);
  }

  Element Type;
  unsigned Size;
  double Relative;
  uint64_t SignBit;
  uint64_t Infinite;
  uint64_t Steps; ///< Of the last bit, that any element's tolerance allows.
};

} // namespace

bool differsOnlyByRounding(Element Type, StringRef Actual,
                           StringRef Reference) {
  // Floats may be a view of a storage of bytes, which can have any size.
  const size_t Spare = Reference.size() % sizeOf(Type);
  if (!Actual.consume_back(Reference.take_back(Spare)))
    return false;
  Reference = Reference.drop_back(Spare);
  const Comparison Floats(Type);
  const size_t Length = Neighbours * sizeOf(Type);
  for (size_t At = 0; At < Reference.size(); At += Length) {
    const StringRef Ours = Actual.substr(At, Length);
    const StringRef Theirs = Reference.substr(At, Length);
    if (Ours != Theirs && !Floats.agree(Ours, Theirs))
      return false;
  }
  return true;
}

} // namespace coexec::measure
