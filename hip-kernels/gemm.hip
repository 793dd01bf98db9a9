//===- gemm.hip - Half-precision matrix product -----------------*- C++ -*-===//
//
/// \file
/// C = A B^T, in f16 with f32 accumulation. B has the layout of a linear
/// layer's weights, so both inputs are read along their rows.
///
/// Kernel     gemm(A, B, C, N, K)
/// Tensors    f16 A[M][K], B[N][K] and C[M][N], dense and 16-byte aligned
/// Scalars    u32 N and K
/// Sizes      M and N are multiples of 256, and K of 64
/// Grid       (N / 256, M / 256) workgroups
/// Block      512 threads
/// Tolerance  1e-3 + 1e-3 |C|, for inputs in [-1, 1]
//
//===----------------------------------------------------------------------===//

#include "coexec_product.h"

using namespace coexec;

namespace {

constexpr unsigned Threads = 512;
constexpr unsigned TileSize = 256;
/// RDNA 3's operands take twice the registers, which leaves fewer for a slice.
constexpr unsigned SliceDepth = COEXEC_GFX == 1100 ? 32 : 64;

using Stream = SliceStream<Half, TileSize, SliceDepth, Threads>;
using Product = WaveProduct<TileSize, TileSize, Threads, /*WavesAcross=*/4>;

} // namespace

COEXEC_KERNEL(Threads, /*WavesPerSimd=*/Threads / WaveSize / 4)
void gemm(const Half *__restrict A, const Half *__restrict B,
          Half *__restrict C, unsigned N, unsigned K) {
  COEXEC_SHARED Stream::Storage SharedA, SharedB;

  unsigned Row = workgroupY() * TileSize;
  unsigned Column = workgroupX() * TileSize;
  Stream SlicesOfA(SharedA, A, Row, K);
  Stream SlicesOfB(SharedB, B, Column, K);

  Product Sum;
  auto Multiply = [&](unsigned Step) {
    Sum.accumulate(SlicesOfA[Step], SlicesOfB[Step]);
  };
  runPipeline(K / SliceDepth, Multiply, SlicesOfA, SlicesOfB);
  Sum.store(C, Row, Column, N);
}
