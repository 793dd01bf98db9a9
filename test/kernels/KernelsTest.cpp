//===- KernelsTest.cpp - The kernels against plain references -------------===//
//
/// \file
/// Launch shapes and tolerances are those that each kernel's top comment gives.
/// The sizes take the pipelined loops round zero, one and more times.
//
//===----------------------------------------------------------------------===//

#include "Kernels.h"
#include "Gpu.h"
#include "Workgroup.h"
#include <cmath>
#include <gtest/gtest.h>
#include <numeric>
#include <random>

using namespace emulated;

namespace {

using Half = _Float16;

/// A row-major matrix as the kernel reads it, and its exact values.
template <typename T> struct Matrix {
  unsigned Columns;
  std::vector<T> Stored;
  std::vector<double> Values;

  const T *data() const { return Stored.data(); }
  std::span<const double> operator[](unsigned Row) const {
    return std::span(Values).subspan(Row * Columns, Columns);
  }
};

double dot(std::span<const double> A, std::span<const double> B) {
  return std::inner_product(A.begin(), A.end(), B.begin(), 0.0);
}

struct Grid {
  unsigned X, Y, Threads;
};

struct Tolerance {
  double Absolute, Relative;
};

/// Calls \p Kernel with its output, in both orders, and checks every element.
void expectOutput(const std::vector<double> &Expected, Tolerance Allowed,
                  Grid Shape, const std::function<void(Half *)> &Kernel) {
  for (Order Turns : {Order::Ascending, Order::Descending}) {
    std::vector<Half> Output(Expected.size(), Half(NAN));
    run({Shape.X, Shape.Y, Shape.Threads, Target.WaveSize, Turns},
        [&] { Kernel(Output.data()); });
    for (size_t I = 0; I < Expected.size(); ++I)
      ASSERT_NEAR(double(Output[I]), Expected[I],
                  Allowed.Absolute + Allowed.Relative * std::abs(Expected[I]))
          << "at element " << I << ", with the waves "
          << (Turns == Order::Ascending ? "ascending" : "descending");
  }
}

std::vector<double> tabulate(unsigned Rows, unsigned Columns, auto Element) {
  std::vector<double> Values;
  for (unsigned Row = 0; Row < Rows; ++Row)
    for (unsigned Column = 0; Column < Columns; ++Column)
      Values.push_back(Element(Row, Column));
  return Values;
}

template <typename Sizes> class Kernel : public testing::TestWithParam<Sizes> {
protected:
  template <typename T>
  Matrix<T> uniform(unsigned Rows, unsigned Columns, float Limit = 1) {
    std::uniform_real_distribution<float> Value(-Limit, Limit);
    Matrix<T> Result{Columns, {}, {}};
    for (unsigned I = 0; I < Rows * Columns; ++I) {
      Result.Stored.push_back(T(Value(Random)));
      Result.Values.push_back(double(Result.Stored.back()));
    }
    return Result;
  }

  /// Any encoding of a value in [-1, 1], denormals included.
  Matrix<uint8_t> randomFp8(unsigned Rows, unsigned Columns) {
    Matrix<uint8_t> Result{Columns, {}, {}};
    while (Result.Stored.size() < Rows * Columns) {
      const uint8_t Bits = Random();
      if (const float Value = decodeFp8(Bits, Target.Fp8);
          std::abs(Value) <= 1) {
        Result.Stored.push_back(Bits);
        Result.Values.push_back(Value);
      }
    }
    return Result;
  }

private:
  std::mt19937 Random;
};

/// M, N and K.
using ProductSizes = std::tuple<unsigned, unsigned, unsigned>;

using Gemm = Kernel<ProductSizes>;
TEST_P(Gemm, MatchesReference) {
  const auto [M, N, K] = GetParam();
  const auto A = uniform<Half>(M, K), B = uniform<Half>(N, K);
  const auto Expected =
      tabulate(M, N, [&](unsigned I, unsigned J) { return dot(A[I], B[J]); });
  expectOutput(Expected, {1e-3, 1e-3}, {N / 256, M / 256, 512},
               [&](Half *C) { gemm(A.data(), B.data(), C, N, K); });
}
INSTANTIATE_TEST_SUITE_P(, Gemm,
                         testing::Values(ProductSizes{512, 256, 64},
                                         ProductSizes{256, 512, 128},
                                         ProductSizes{256, 256, 320}));

using GemmFp8Blockscale = Kernel<ProductSizes>;
TEST_P(GemmFp8Blockscale, MatchesReference) {
  constexpr unsigned Block = 128;
  const auto [M, N, K] = GetParam();
  const auto A = randomFp8(M, K), B = randomFp8(N, K);
  const auto ScalesOfA = uniform<float>(M, K / Block);
  const auto ScalesOfB = uniform<float>(N / Block, K / Block);
  const auto Expected = tabulate(M, N, [&](unsigned I, unsigned J) {
    double Sum = 0;
    for (unsigned L = 0; L < K; ++L)
      Sum += A[I][L] * ScalesOfA[I][L / Block] * B[J][L] *
             ScalesOfB[J / Block][L / Block];
    return Sum;
  });
  expectOutput(Expected, {1e-2, 1e-3}, {N / 128, M / 128, 256}, [&](Half *C) {
    gemmFp8Blockscale(A.data(), B.data(), ScalesOfA.data(), ScalesOfB.data(), C,
                      N, K);
  });
}
INSTANTIATE_TEST_SUITE_P(, GemmFp8Blockscale,
                         testing::Values(ProductSizes{128, 128, 128},
                                         ProductSizes{256, 384, 256},
                                         ProductSizes{128, 128, 640}));

/// M, N, K and the largest gate weight.
using MlpSizes = std::tuple<unsigned, unsigned, unsigned, float>;

using GatedMlp = Kernel<MlpSizes>;
TEST_P(GatedMlp, MatchesReference) {
  const auto [M, N, K, GateLimit] = GetParam();
  const auto X = uniform<Half>(M, K), UpWeights = uniform<Half>(N, K);
  const auto GateWeights = uniform<Half>(N, K, GateLimit);
  const auto Expected = tabulate(M, N, [&](unsigned I, unsigned J) {
    const double Gate = dot(X[I], GateWeights[J]);
    return Gate / (1 + std::exp(-Gate)) * dot(X[I], UpWeights[J]);
  });
  expectOutput(Expected, {1e-2, 1e-3}, {N / 64, M / 128, 256}, [&](Half *H) {
    gatedMlp(X.data(), GateWeights.data(), UpWeights.data(), H, N, K);
  });
}
// In the first, some gates are low enough to overflow the exponential.
INSTANTIATE_TEST_SUITE_P(, GatedMlp,
                         testing::Values(MlpSizes{128, 64, 64, 32},
                                         MlpSizes{256, 192, 128, 1},
                                         MlpSizes{128, 64, 320, 1}));

/// Heads, sequence length and scale.
using AttentionSizes = std::tuple<unsigned, unsigned, float>;

using Attention = Kernel<AttentionSizes>;
TEST_P(Attention, MatchesReference) {
  constexpr unsigned HeadDim = 128;
  const auto [Heads, Length, Scale] = GetParam();
  const unsigned Rows = Heads * Length;
  const auto Q = uniform<Half>(Rows, HeadDim), K = uniform<Half>(Rows, HeadDim),
             V = uniform<Half>(Rows, HeadDim);

  std::vector<double> Expected(Rows * HeadDim);
  for (unsigned Query = 0; Query < Rows; ++Query) {
    const unsigned FirstKey = Query / Length * Length;
    const auto Weights = tabulate(1, Length, [&](unsigned, unsigned Key) {
      return std::exp(Scale * dot(Q[Query], K[FirstKey + Key]));
    });
    const double Total = std::reduce(Weights.begin(), Weights.end());
    for (unsigned Key = 0; Key < Length; ++Key)
      for (unsigned D = 0; D < HeadDim; ++D)
        Expected[Query * HeadDim + D] +=
            Weights[Key] / Total * V[FirstKey + Key][D];
  }

  expectOutput(Expected, {1e-3, 1e-3},
               {Length / 128, Heads, 4 * Target.WaveSize}, [&](Half *O) {
                 attentionForward(Q.data(), K.data(), V.data(), O, Length,
                                  Scale);
               });
}
// The usual scale; one at which a few keys dominate; and one at which the
// exponentials overflow f32 unless the maximum is subtracted.
INSTANTIATE_TEST_SUITE_P(, Attention,
                         testing::Values(AttentionSizes{1, 128, 0.0884F},
                                         AttentionSizes{2, 256, 1},
                                         AttentionSizes{1, 128, 16}));

using RmsNorm = Kernel<unsigned>;
TEST_P(RmsNorm, MatchesReference) {
  constexpr unsigned Rows = 3;
  // Large enough that leaving it out would show.
  constexpr float Epsilon = 0.01F;
  const unsigned Width = GetParam();
  const auto X = uniform<Half>(Rows, Width), Weights = uniform<Half>(1, Width);
  const auto Divisors = tabulate(Rows, 1, [&](unsigned I, unsigned) {
    return std::sqrt(dot(X[I], X[I]) / Width + Epsilon);
  });
  const auto Expected = tabulate(Rows, Width, [&](unsigned I, unsigned J) {
    return X[I][J] * Weights[0][J] / Divisors[I];
  });
  expectOutput(Expected, {1e-6, 1e-3}, {Rows, 1, 256}, [&](Half *Y) {
    rmsNorm(X.data(), Weights.data(), Y, Width, Epsilon);
  });
}
INSTANTIATE_TEST_SUITE_P(, RmsNorm, testing::Values(8, 2048, 5000, 8192));

// The reference and the emulated instructions both rely on the decoder.
TEST(Fp8, DecodesTheLimitsOfEachFormat) {
  EXPECT_EQ(decodeFp8(0x7e, Fp8Format::Ocp), 448);
  EXPECT_EQ(decodeFp8(0xb8, Fp8Format::Ocp), -1);
  EXPECT_EQ(decodeFp8(0x01, Fp8Format::Ocp), 0x1p-9);
  EXPECT_TRUE(std::isnan(decodeFp8(0xff, Fp8Format::Ocp)));
  EXPECT_EQ(decodeFp8(0x7f, Fp8Format::Fnuz), 240);
  EXPECT_EQ(decodeFp8(0x01, Fp8Format::Fnuz), 0x1p-10);
  EXPECT_TRUE(std::isnan(decodeFp8(0x80, Fp8Format::Fnuz)));
}

} // namespace
