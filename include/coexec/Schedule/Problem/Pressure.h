//===- Pressure.h - Register pressure ---------------------------*- C++ -*-===//

#ifndef COEXEC_SCHEDULE_PROBLEM_PRESSURE_H
#define COEXEC_SCHEDULE_PROBLEM_PRESSURE_H

#include "coexec/Model/Instruction.h"
#include <algorithm>

namespace coexec {

/// Counts of 32-bit registers, one for each limit that the hardware has. It is
/// also used for limits, and for changes, which may be negative. It fits one
/// machine word, since the search does arithmetic on it in its inner loops.
struct alignas(8) Pressure {
  int16_t Vgprs = 0; ///< Values that only a VGPR can hold.
  int16_t Agprs = 0;
  int16_t Vector = 0; ///< Those two, and values that either can hold.
  int16_t Sgprs = 0;

  static Pressure of(RegisterFile File, int Registers) {
    const auto If = [&](bool Counts) {
      return static_cast<int16_t>(Counts ? Registers : 0);
    };
    return {If(File == RegisterFile::Vgpr), If(File == RegisterFile::Agpr),
            If(File <= RegisterFile::AnyVector),
            If(File == RegisterFile::Sgpr)};
  }

  /// Applies \p F to each pair of counts.
  template <typename Function>
  Pressure combine(const Pressure &Other, Function F) const {
    const auto Narrow = [&](int A, int B) {
      return static_cast<int16_t>(F(A, B));
    };
    return {Narrow(Vgprs, Other.Vgprs), Narrow(Agprs, Other.Agprs),
            Narrow(Vector, Other.Vector), Narrow(Sgprs, Other.Sgprs)};
  }

  Pressure operator+(const Pressure &O) const {
    return combine(O, std::plus<>());
  }
  Pressure operator-(const Pressure &O) const {
    return combine(O, std::minus<>());
  }
  Pressure &operator+=(const Pressure &O) { return *this = *this + O; }
  Pressure &operator-=(const Pressure &O) { return *this = *this - O; }
  Pressure max(const Pressure &O) const {
    return combine(O, [](int A, int B) { return std::max(A, B); });
  }

  /// Whether any count is over its limit.
  bool exceeds(const Pressure &Limit) const {
    const Pressure Room = Limit - *this;
    return (Room.Vgprs | Room.Agprs | Room.Vector | Room.Sgprs) < 0;
  }
  /// Registers that would have to spill.
  int excessOver(const Pressure &Limit) const {
    const Pressure Over = (*this - Limit).max({});
    return std::max<int>(Over.Vector, Over.Vgprs + Over.Agprs) + Over.Sgprs;
  }
};

} // namespace coexec

#endif // COEXEC_SCHEDULE_PROBLEM_PRESSURE_H
