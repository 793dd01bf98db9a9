//===- gated_mlp.hip - The gated half of a SwiGLU layer ---------*- C++ -*-===//
//
/// \file
/// H = silu(X Wg^T) * (X Wu^T), in f16 with f32 accumulation. The two products
/// share each slice of X, and neither is written to memory. The projection back
/// down is a plain gemm.
///
/// Kernel     gatedMlp(X, GateWeights, UpWeights, H, N, K)
/// Tensors    f16 X[M][K], GateWeights[N][K], UpWeights[N][K] and H[M][N];
///            all dense and 16-byte aligned
/// Scalars    u32 N and K
/// Sizes      M is a multiple of 128, and N and K of 64
/// Grid       (N / 64, M / 128) workgroups
/// Block      256 threads
/// Tolerance  1e-2 + 1e-3 |H|, for inputs in [-1, 1] and K up to 8192
//
//===----------------------------------------------------------------------===//

#include "coexec_product.h"

using namespace coexec;

namespace {

constexpr unsigned Threads = 256;
constexpr unsigned TokensPerTile = 128;
constexpr unsigned FeaturesPerTile = 64;
constexpr unsigned SliceDepth = 64;

using TokenStream = SliceStream<Half, TokensPerTile, SliceDepth, Threads>;
using WeightStream = SliceStream<Half, FeaturesPerTile, SliceDepth, Threads>;
using Product =
    WaveProduct<TokensPerTile, FeaturesPerTile, Threads, /*WavesAcross=*/2>;

/// Far below zero the exponential overflows, which gives the right limit of 0.
COEXEC_DEVICE Accumulator silu(Accumulator X) {
#pragma unroll
  for (unsigned I = 0; I < AccumulatorLength; ++I)
    X[I] *= fastReciprocal(1 + fastExp2(-Log2E * X[I]));
  return X;
}

} // namespace

COEXEC_KERNEL(Threads, /*WavesPerSimd=*/2)
void gatedMlp(const Half *__restrict X, const Half *__restrict GateWeights,
              const Half *__restrict UpWeights, Half *__restrict H, unsigned N,
              unsigned K) {
  COEXEC_SHARED TokenStream::Storage SharedX;
  COEXEC_SHARED WeightStream::Storage SharedGate, SharedUp;

  unsigned Token = workgroupY() * TokensPerTile;
  unsigned Feature = workgroupX() * FeaturesPerTile;
  TokenStream SlicesOfX(SharedX, X, Token, K);
  WeightStream SlicesOfGate(SharedGate, GateWeights, Feature, K);
  WeightStream SlicesOfUp(SharedUp, UpWeights, Feature, K);

  // The compiler merges the two products' reads of X.
  Product Gate, Up;
  auto Multiply = [&](unsigned Step) {
    Gate.accumulate(SlicesOfX[Step], SlicesOfGate[Step]);
    Up.accumulate(SlicesOfX[Step], SlicesOfUp[Step]);
  };
  runPipeline(K / SliceDepth, Multiply, SlicesOfX, SlicesOfGate, SlicesOfUp);

  Product::forEachBlock([&](unsigned R, unsigned C) {
    Up.Blocks[R][C] *= silu(Gate.Blocks[R][C]);
  });
  Up.store(H, Token, Feature, N);
}
