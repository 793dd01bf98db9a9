//===- Instructions.cpp - What the wave instructions compute --------------===//

#include "Instructions.h"
#include "Workgroup.h"
#include <cmath>
#include <cstring>
#include <numeric>

namespace emulated {
namespace {

/// The registers of each lane, by their real type.
template <typename Registers> struct Wave {
  std::span<void *const> Lanes;

  unsigned size() const { return Lanes.size(); }
  Registers &operator[](unsigned Lane) const {
    return *static_cast<Registers *>(Lanes[Lane % size()]);
  }
};

template <auto Instruction, typename Registers> void execute(Registers &Mine) {
  executeAcrossWave(
      [](std::span<void *const> Lanes) { Instruction(Wave<Registers>{Lanes}); },
      &Mine);
}

struct PermuteRegisters {
  unsigned Source;
  uint32_t Offered, Received;
};

void permute(Wave<PermuteRegisters> Lanes) {
  for (unsigned Lane = 0; Lane < Lanes.size(); ++Lane)
    Lanes[Lane].Received = Lanes[Lanes[Lane].Source].Offered;
}

struct MatrixRegisters {
  std::span<const float> A, B;
  std::span<float> C;
};

/// Lanes I and I + Size hold row I of A and column I of B. A and B spread K
/// over them alike, so the sum need not know how.
void multiply(Wave<MatrixRegisters> Lanes) {
  const unsigned Size = Lanes.size() / 2;
  for (unsigned Lane = 0; Lane < Lanes.size(); ++Lane) {
    const std::span<float> C = Lanes[Lane].C;
    const unsigned Column = Lane % Size;
    for (unsigned Register = 0; Register < C.size(); ++Register) {
      const unsigned Row =
          Size == 32 ? 8 * (Register / 4) + 4 * (Lane / 32) + Register % 4
                     : 8 * (Lane / 16) + Register;
      for (unsigned FirstLane : {0U, Size}) {
        const std::span<const float> A = Lanes[FirstLane + Row].A;
        const std::span<const float> B = Lanes[FirstLane + Column].B;
        C[Register] =
            std::inner_product(A.begin(), A.end(), B.begin(), C[Register]);
      }
    }
  }
}

/// Each half of the wave has its own copy of A and B. The first half gets the
/// even rows of C, and the second the odd ones.
void multiplyCopies(Wave<MatrixRegisters> Lanes) {
  for (unsigned Lane = 0; Lane < Lanes.size(); ++Lane) {
    const auto [Unused, B, C] = Lanes[Lane];
    for (unsigned Register = 0; Register < C.size(); ++Register) {
      const unsigned Half = Lane / 16;
      const std::span<const float> A = Lanes[16 * Half + 2 * Register + Half].A;
      C[Register] =
          std::inner_product(A.begin(), A.end(), B.begin(), C[Register]);
    }
  }
}

struct TransposeRegisters {
  const char *Address;
  std::span<uint16_t> Result;
};

/// What a group of lanes addresses is, end to end, a row-major matrix with a
/// column for each of them.
void transpose(Wave<TransposeRegisters> Lanes) {
  const unsigned Length = Lanes[0].Result.size();
  const unsigned GroupSize = Length == 4 ? 16 : 8;
  for (unsigned Lane = 0; Lane < Lanes.size(); ++Lane) {
    const unsigned Column = Lane % GroupSize;
    for (unsigned Row = 0; Row < Length; ++Row) {
      const unsigned Element = Row * GroupSize + Column;
      const char *Piece = Lanes[Lane - Column + Element / Length].Address;
      std::memcpy(&Lanes[Lane].Result[Row],
                  Piece + Element % Length * sizeof(uint16_t),
                  sizeof(uint16_t));
    }
  }
}

} // namespace

float decodeFp8(uint8_t Bits, Fp8Format Format) {
  const bool IsFnuz = Format == Fp8Format::Fnuz;
  if (IsFnuz ? Bits == 0x80 : (Bits & 0x7f) == 0x7f)
    return NAN;
  const int Exponent = Bits >> 3 & 0xf, Fraction = Bits & 7;
  const int Eighths = Exponent ? (8 + Fraction) << Exponent : Fraction << 1;
  const int Bias = IsFnuz ? 8 : 7;
  return float(Bits & 0x80 ? -Eighths : Eighths) / float(8 << Bias);
}

uint32_t readLane(unsigned Source, uint32_t Value) {
  PermuteRegisters Mine{Source, Value, 0};
  execute<permute>(Mine);
  return Mine.Received;
}

void multiplyMatrices(std::span<const float> A, std::span<const float> B,
                      std::span<float> C) {
  MatrixRegisters Mine{A, B, C};
  execute<multiply>(Mine);
}

void multiplyWholeRows(std::span<const float> A, std::span<const float> B,
                       std::span<float> C) {
  MatrixRegisters Mine{A, B, C};
  execute<multiplyCopies>(Mine);
}

void loadTransposed(const void *Address, std::span<uint16_t> Result) {
  TransposeRegisters Mine{static_cast<const char *>(Address), Result};
  execute<transpose>(Mine);
}

} // namespace emulated
