//===- Elements.h - Element types of kernel arguments -----------*- C++ -*-===//

#ifndef COEXEC_TUNE_INPUT_ELEMENTS_H
#define COEXEC_TUNE_INPUT_ELEMENTS_H

#include "coexec/Support/Serialize.h"

namespace coexec::tune {

// llvm::json finds these by argument-dependent lookup, which searches a type's
// own namespace but not the ones around it.
using coexec::fromJSON;
using coexec::toJSON;

/// Floats, then signed and then unsigned integers: predicates rely on the
/// order.
enum class Element {
  // clang-format off
  F64, F32, F16, BF16, E4M3, E5M2, E4M3Fnuz, E5M2Fnuz,
  I64, I32, I16, I8, U64, U32, U16, U8
  // clang-format on
};
constexpr auto enumNames(Element) {
  return std::array{"f64",      "f32",      "f16", "bf16", "e4m3", "e5m2",
                    "e4m3fnuz", "e5m2fnuz", "i64", "i32",  "i16",  "i8",
                    "u64",      "u32",      "u16", "u8"};
}

unsigned sizeOf(Element Type);
inline bool isInteger(Element Type) { return Type >= Element::I64; }

/// An integer type must hold \p Value exactly. A float may round it, but must
/// not overflow.
bool canHold(Element Type, double Value);

/// Rounds \p Value to \p Type, and returns its bits in the low bytes.
uint64_t encode(Element Type, double Value);

/// A float passes if |actual - reference| <= Absolute + Relative * |reference|.
struct Tolerance {
  double Absolute = 0;
  double Relative = 0;

  void fields(auto &&Field) {
    Field("absolute", Absolute);
    Field("relative", Relative);
  }
};

/// Describes how \p Actual differs from \p Reference; empty if it does not.
/// Integers must be equal, and NaN matches only NaN.
std::string findMismatch(Element Type, llvm::StringRef Actual,
                         llvm::StringRef Reference, Tolerance MaxError);

/// Whether some element of \p After is finite and differs from \p Before.
bool wroteFiniteValue(Element Type, llvm::StringRef Before,
                      llvm::StringRef After);

} // namespace coexec::tune

#endif // COEXEC_TUNE_INPUT_ELEMENTS_H
