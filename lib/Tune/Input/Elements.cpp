//===- Elements.cpp - Element types of kernel arguments -------------------===//

#include "coexec/Tune/Input/Elements.h"
#include "coexec/Support/Text.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/Twine.h"
#include <cmath>
#include <cstring>

using namespace llvm;

namespace coexec::tune {
namespace {

constexpr auto Nearest = APFloat::rmNearestTiesToEven;

const fltSemantics &semanticsOf(Element Type) {
  COEXEC_ASSERT(!isInteger(Type), "only floats have semantics");
  constexpr APFloat::Semantics Table[] = {
      APFloat::S_IEEEdouble,     APFloat::S_IEEEsingle,
      APFloat::S_IEEEhalf,       APFloat::S_BFloat,
      APFloat::S_Float8E4M3FN,   APFloat::S_Float8E5M2,
      APFloat::S_Float8E4M3FNUZ, APFloat::S_Float8E5M2FNUZ};
  return APFloat::EnumToSemantics(Table[static_cast<size_t>(Type)]);
}

bool isSigned(Element Type) { return Type < Element::U64; }

uint64_t bitsAt(StringRef Bytes, size_t Index, unsigned Size) {
  uint64_t Bits = 0;
  std::memcpy(&Bits, Bytes.data() + Index * Size, Size);
  return Bits;
}

double valueOf(Element Type, uint64_t Bits) {
  const APInt Raw(8 * sizeOf(Type), Bits);
  return isInteger(Type) ? Raw.roundToDouble(isSigned(Type))
                         : APFloat(semanticsOf(Type), Raw).convertToDouble();
}

bool agree(double Actual, double Reference, Tolerance MaxError) {
  if (!std::isfinite(Actual) || !std::isfinite(Reference))
    return Actual == Reference || (std::isnan(Actual) && std::isnan(Reference));
  return std::abs(Actual - Reference) <=
         MaxError.Absolute + MaxError.Relative * std::abs(Reference);
}

} // namespace

unsigned sizeOf(Element Type) {
  constexpr unsigned Sizes[] = {8, 4, 2, 2, 1, 1, 1, 1, 8, 4, 2, 1, 8, 4, 2, 1};
  return Sizes[static_cast<size_t>(Type)];
}

bool canHold(Element Type, double Value) {
  if (!isInteger(Type))
    return std::abs(Value) <=
           APFloat::getLargest(semanticsOf(Type)).convertToDouble();
  // Past 2^53, a double may already have been rounded.
  const int Bits = std::min<int>(53, 8 * sizeOf(Type) - isSigned(Type));
  return Value == std::floor(Value) && Value < std::ldexp(1, Bits) &&
         Value >= (isSigned(Type) ? -std::ldexp(1, Bits) : 0);
}

uint64_t encode(Element Type, double Value) {
  if (isInteger(Type))
    return static_cast<int64_t>(Value);
  APFloat Rounded(Value);
  bool Inexact = false;
  Rounded.convert(semanticsOf(Type), Nearest, &Inexact);
  return Rounded.bitcastToAPInt().getZExtValue();
}

std::string findMismatch(Element Type, StringRef Actual, StringRef Reference,
                         Tolerance MaxError) {
  COEXEC_ASSERT(Actual.size() == Reference.size(), "buffers differ in size");
  if (Actual == Reference)
    return "";
  const unsigned Size = sizeOf(Type);
  const size_t Count = Reference.size() / Size;
  size_t Wrong = 0;
  std::string First;
  for (size_t I = 0; I < Count; ++I) {
    const uint64_t A = bitsAt(Actual, I, Size), R = bitsAt(Reference, I, Size);
    if (A == R || (!isInteger(Type) &&
                   agree(valueOf(Type, A), valueOf(Type, R), MaxError)))
      continue;
    if (Wrong++ == 0)
      First = "element " + std::to_string(I) + " is " +
              formatNumber(valueOf(Type, A)) + ", not " +
              formatNumber(valueOf(Type, R));
  }
  if (Wrong == 0)
    return "";
  return (Twine(Wrong) + " of " + Twine(Count) + " elements differ; " + First)
      .str();
}

bool wroteFiniteValue(Element Type, StringRef Before, StringRef After) {
  const unsigned Size = sizeOf(Type);
  for (size_t I = 0; I < After.size() / Size; ++I)
    if (const uint64_t Bits = bitsAt(After, I, Size);
        Bits != bitsAt(Before, I, Size) && std::isfinite(valueOf(Type, Bits)))
      return true;
  return false;
}

} // namespace coexec::tune
