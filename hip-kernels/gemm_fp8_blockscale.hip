//===- gemm_fp8_blockscale.hip - Block-scaled fp8 product -------*- C++ -*-===//
//
/// \file
/// C = A B^T, where A has a scale for each 1 x 128 block and B has one for each
/// 128 x 128 block. The scales change along K, so each slice's product is
/// formed on its own, then scaled and added by vector instructions.
///
/// Kernel     gemmFp8Blockscale(A, B, ScalesOfA, ScalesOfB, C, N, K)
/// Tensors    fp8 A[M][K] and B[N][K]; f32 ScalesOfA[M][K / 128] and
///            ScalesOfB[N / 128][K / 128]; f16 C[M][N]; all dense and 16-byte
///            aligned
/// Format     E4M3: FNUZ on gfx942 and OCP elsewhere. The same bits are worth
///            half as much in FNUZ. 0x80 is NaN there, as 0x7f and 0xff are in
///            OCP.
/// Scalars    u32 N and K
/// Sizes      M, N and K are multiples of 128
/// Grid       (N / 128, M / 128) workgroups
/// Block      256 threads
/// Tolerance  1e-2 + 1e-3 |C|, for inputs and scales in [-1, 1]
//
//===----------------------------------------------------------------------===//

#include "coexec_product.h"

#if !COEXEC_RUNS_ALL_KERNELS
#error "this kernel is for gfx942, gfx950 and gfx1250"
#endif

using namespace coexec;

namespace {

constexpr unsigned Threads = 256;
/// Tiles and slices match B's blocks, so that a step has one scale for B.
constexpr unsigned BlockSize = 128;

using Stream = SliceStream<Fp8, BlockSize, BlockSize, Threads>;
using Product = WaveProduct<BlockSize, BlockSize, Threads, /*WavesAcross=*/2>;

/// Prefetches the scales of the rows that this lane holds. They are too few to
/// be worth a trip through LDS.
class ScaleStream {
public:
  /// The pointers are to the scales of the tile's first row and column.
  COEXEC_DEVICE ScaleStream(const float *OfA, const float *OfB, unsigned Steps)
      : OfA(OfA), OfB(OfB), Steps(Steps) {}

  COEXEC_DEVICE void fetch(unsigned Step) {
#pragma unroll
    for (unsigned R = 0; R < Product::RowBlocks; ++R)
      NextOfA[R] = OfA[(Product::firstRow(R) + laneLine()) * Steps + Step];
    NextOfB = OfB[Step];
  }
  COEXEC_DEVICE void publish(unsigned /*Step*/) { Current = NextOfA * NextOfB; }
  COEXEC_DEVICE float ofRowBlock(unsigned R) const { return Current[R]; }

private:
  const float *OfA, *OfB;
  unsigned Steps;
  Vector<float, Product::RowBlocks> Current, NextOfA;
  float NextOfB;
};

} // namespace

COEXEC_KERNEL(Threads, /*WavesPerSimd=*/2)
void gemmFp8Blockscale(const Fp8 *__restrict A, const Fp8 *__restrict B,
                       const float *__restrict ScalesOfA,
                       const float *__restrict ScalesOfB, Half *__restrict C,
                       unsigned N, unsigned K) {
  COEXEC_SHARED Stream::Storage SharedA, SharedB;

  unsigned Row = workgroupY() * BlockSize;
  unsigned Column = workgroupX() * BlockSize;
  unsigned Steps = K / BlockSize;
  Stream SlicesOfA(SharedA, A, Row, K);
  Stream SlicesOfB(SharedB, B, Column, K);
  ScaleStream Scales(ScalesOfA + Offset(Row) * Steps,
                     ScalesOfB + workgroupX() * Steps, Steps);

  Product Sum;
  auto Multiply = [&](unsigned Step) {
    Product Unscaled;
    Unscaled.accumulate(SlicesOfA[Step], SlicesOfB[Step]);
    Product::forEachBlock([&](unsigned I, unsigned J) {
      Sum.Blocks[I][J] += Unscaled.Blocks[I][J] * Scales.ofRowBlock(I);
    });
  };
  runPipeline(Steps, Multiply, SlicesOfA, SlicesOfB, Scales);
  Sum.store(C, Row, Column, N);
}
