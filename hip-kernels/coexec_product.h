//===- coexec_product.h - The main loop of a matrix product -----*- C++ -*-===//
//
/// \file
/// A workgroup computes one tile of A * B^T. Its rows of A and B stream through
/// LDS a slice at a time, and each wave accumulates a rectangle of the tile.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_HIP_KERNELS_COEXEC_PRODUCT_H
#define COEXEC_HIP_KERNELS_COEXEC_PRODUCT_H

#include "coexec_device.h"

namespace coexec {

/// Carries \p Rows rows of a matrix into LDS, \p Depth columns at each step.
template <typename T, unsigned Rows, unsigned Depth, unsigned Threads>
class SliceStream {
public:
  using Slice = RowTile<T, Rows, Depth>;
  using Storage = Slice[LdsStages];

  COEXEC_DEVICE SliceStream(Storage &Shared, const T *Matrix, unsigned FirstRow,
                            unsigned RowStride)
      : Shared(Shared), Corner(Matrix + Offset(FirstRow) * RowStride),
        RowStride(RowStride) {}

  COEXEC_DEVICE void fetch(unsigned Step) {
    Staged.load(Corner + Step * Depth, RowStride);
  }
  COEXEC_DEVICE void publish(unsigned Step) {
    Shared[Step % LdsStages].store(Staged);
  }
  COEXEC_DEVICE const Slice &operator[](unsigned Step) const {
    return Shared[Step % LdsStages];
  }

private:
  Storage &Shared;
  const T *Corner;
  unsigned RowStride;
  StagedTile<T, Rows, Depth, Threads> Staged;
};

/// Calls \p Consume for each of \p Steps steps, at least one, while the next
/// step's data is in flight. A stream's fetch() starts a step's loads, and its
/// publish() hands them to \p Consume.
template <typename Consumer, typename... Stream>
COEXEC_DEVICE void runPipeline(unsigned Steps, Consumer Consume,
                               Stream &...Streams) {
  (Streams.fetch(0), ...);
  (Streams.publish(0), ...);
  barrier();

  // The last step is peeled off so that the prefetch needs no branch.
  for (unsigned Next = 1; Next < Steps; ++Next) {
    (Streams.fetch(Next), ...);
    Consume(Next - 1);

    // Other waves may still be reading the only copy.
    if constexpr (LdsStages == 1)
      barrier();
    (Streams.publish(Next), ...);
    barrier();
  }
  Consume(Steps - 1);
}

/// One wave's rectangle of a \p Rows x \p Columns tile of A * B^T.
///
/// It is held transposed. A lane then has adjacent elements of a single row in
/// each block, so it stores them as vectors and needs one factor to scale them.
template <unsigned Rows, unsigned Columns, unsigned Threads,
          unsigned WavesAcross>
struct WaveProduct {
  static constexpr unsigned WavesDown = Threads / WaveSize / WavesAcross;
  static constexpr unsigned RowBlocks = Rows / WavesDown / MmaSize;
  static constexpr unsigned ColumnBlocks = Columns / WavesAcross / MmaSize;
  static_assert(RowBlocks * ColumnBlocks * AccumulatorLength * Threads ==
                    Rows * Columns,
                "the waves must share the tile evenly");

  Accumulator Blocks[RowBlocks][ColumnBlocks] = {};

  /// Where this wave's blocks start within the tile.
  static COEXEC_DEVICE unsigned firstRow(unsigned Block) {
    return (waveId() / WavesAcross * RowBlocks + Block) * MmaSize;
  }
  static COEXEC_DEVICE unsigned firstColumn(unsigned Block) {
    return (waveId() % WavesAcross * ColumnBlocks + Block) * MmaSize;
  }

  /// Calls \p Visit with the row and column of each block.
  template <typename Visitor>
  static COEXEC_DEVICE void forEachBlock(Visitor Visit) {
#pragma unroll
    for (unsigned R = 0; R < RowBlocks; ++R)
#pragma unroll
      for (unsigned C = 0; C < ColumnBlocks; ++C)
        Visit(R, C);
  }

  template <typename T, unsigned Depth>
  COEXEC_DEVICE void accumulate(const RowTile<T, Rows, Depth> &A,
                                const RowTile<T, Columns, Depth> &B) {
#pragma unroll
    for (unsigned K = 0; K < Depth; K += MmaDepth<T>) {
      Operand<T> FromB[ColumnBlocks];
#pragma unroll
      for (unsigned C = 0; C < ColumnBlocks; ++C)
        FromB[C] = B.operand(firstColumn(C), K);
#pragma unroll
      for (unsigned R = 0; R < RowBlocks; ++R) {
        Operand<T> FromA = A.operand(firstRow(R), K);
#pragma unroll
        for (unsigned C = 0; C < ColumnBlocks; ++C)
          Blocks[R][C] = mma(FromB[C], FromA, Blocks[R][C]);
      }
    }
  }

  /// Rounds and stores this wave's part of the tile at (\p Row, \p Column).
  COEXEC_DEVICE void store(Half *Matrix, unsigned Row, unsigned Column,
                           unsigned RowStride) const {
    Half *Corner = Matrix + Offset(Row) * RowStride + Column;
    forEachBlock([&](unsigned R, unsigned C) {
      storeTransposed(Corner + firstRow(R) * RowStride + firstColumn(C),
                      RowStride, Blocks[R][C]);
    });
  }
};

} // namespace coexec

#endif // COEXEC_HIP_KERNELS_COEXEC_PRODUCT_H
