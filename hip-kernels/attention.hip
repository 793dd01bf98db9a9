//===- attention.hip - Flash attention forward pass -------------*- C++ -*-===//
//
/// \file
/// O = softmax(Scale * Q K^T) V without a mask, in f16 with f32 accumulation.
///
/// Both products are computed transposed: S^T = K Q^T and O^T = V^T P^T. A
/// query is then a column, which only two lanes share, so the softmax needs one
/// cross-lane step and its result feeds the second product from registers.
///
/// Kernel     attentionForward(Queries, Keys, Values, Outputs, SeqLength,
///                             Scale)
/// Tensors    all f16 [heads][SeqLength][128], dense and 16-byte aligned
/// Scalars    u32 SeqLength, a multiple of 128; f32 Scale, positive
/// Grid       (SeqLength / 128, heads) workgroups
/// Block      4 waves: 256 threads, or 128 on gfx1250
/// Tolerance  1e-3 + 1e-3 |O|, for inputs in [-1, 1]
//
//===----------------------------------------------------------------------===//

#include "coexec_device.h"

#if !COEXEC_RUNS_ALL_KERNELS
#error "this kernel is for gfx942, gfx950 and gfx1250"
#endif

using namespace coexec;

namespace {

constexpr unsigned HeadDim = 128;
constexpr unsigned Waves = 4;
constexpr unsigned Threads = Waves * WaveSize;
constexpr unsigned QueriesPerWave = 32;
constexpr unsigned QueriesPerWorkgroup = Waves * QueriesPerWave;
constexpr unsigned KeysPerTile = 64;

// The same extents, counted in matrix instructions.
constexpr unsigned QueryBlocks = QueriesPerWave / MmaSize;
constexpr unsigned KeyBlocks = KeysPerTile / MmaSize;
constexpr unsigned DimBlocks = HeadDim / MmaSize;
constexpr unsigned DimSteps = HeadDim / MmaDepth<Half>;

using KeyTile = RowTile<Half, KeysPerTile, HeadDim>;
using ValueTile = ColumnTile<KeysPerTile, HeadDim>;

/// MmaSize queries and their attention to the keys seen so far.
struct QueryBlock {
  Operand<Half> Query[DimSteps];
  /// Not yet divided by the sum of the weights.
  Accumulator Output[DimBlocks] = {};
  /// The largest scaled score. Weights are relative to it, so none overflows.
  float MaxScore = -Infinity;
  /// Covers this lane's keys only; the lanes are combined once, at the end.
  float WeightSum = 0;
};

/// Turns one tile's \p Scores into softmax weights in place, and rescales what
/// \p Block has accumulated to the new maximum.
COEXEC_DEVICE void updateSoftmax(QueryBlock &Block,
                                 Accumulator (&Scores)[KeyBlocks],
                                 float Log2Scale) {
  float TileMax = Scores[0][0];
#pragma unroll
  for (const Accumulator &Score : Scores)
#pragma unroll
    for (unsigned I = 0; I < AccumulatorLength; ++I)
      TileMax = larger(TileMax, Score[I]);

  float NewMax = larger(Block.MaxScore, columnMax(TileMax) * Log2Scale);
  float Decay = fastExp2(Block.MaxScore - NewMax);
  Block.MaxScore = NewMax;

  float TileSum = 0;
#pragma unroll
  for (Accumulator &Score : Scores) {
#pragma unroll
    for (unsigned I = 0; I < AccumulatorLength; ++I) {
      Score[I] = fastExp2(Score[I] * Log2Scale - NewMax);
      TileSum += Score[I];
    }
  }

  Block.WeightSum = Block.WeightSum * Decay + TileSum;
#pragma unroll
  for (Accumulator &Output : Block.Output)
    Output *= Decay;
}

/// Folds one tile of keys and values into a wave's queries. The query blocks
/// are the innermost loops so that they share each operand read from LDS.
COEXEC_DEVICE void attendToTile(QueryBlock (&Blocks)[QueryBlocks],
                                const KeyTile &Keys, const ValueTile &Values,
                                float Log2Scale) {
  Accumulator Scores[QueryBlocks][KeyBlocks] = {};
#pragma unroll
  for (unsigned Step = 0; Step < DimSteps; ++Step) {
#pragma unroll
    for (unsigned K = 0; K < KeyBlocks; ++K) {
      Operand<Half> Key = Keys.operand(K * MmaSize, Step * MmaDepth<Half>);
#pragma unroll
      for (unsigned Q = 0; Q < QueryBlocks; ++Q)
        Scores[Q][K] = mma(Key, Blocks[Q].Query[Step], Scores[Q][K]);
    }
  }

#pragma unroll
  for (unsigned Q = 0; Q < QueryBlocks; ++Q)
    updateSoftmax(Blocks[Q], Scores[Q], Log2Scale);

#pragma unroll
  for (unsigned FirstKey = 0; FirstKey < KeysPerTile;
       FirstKey += MmaDepth<Half>) {
#pragma unroll
    for (unsigned D = 0; D < DimBlocks; ++D) {
      Operand<Half> Value = Values.operand(FirstKey, D * MmaSize);
#pragma unroll
      for (unsigned Q = 0; Q < QueryBlocks; ++Q)
        Blocks[Q].Output[D] =
            mma(Value, toOperand(Scores[Q], FirstKey), Blocks[Q].Output[D]);
    }
  }
}

} // namespace

COEXEC_KERNEL(Threads, /*WavesPerSimd=*/2)
void attentionForward(const Half *__restrict Queries,
                      const Half *__restrict Keys,
                      const Half *__restrict Values, Half *__restrict Outputs,
                      unsigned SeqLength, float Scale) {
  COEXEC_SHARED KeyTile SharedKeys;
  COEXEC_SHARED ValueTile SharedValues;

  Offset HeadStart = Offset(workgroupY()) * SeqLength * HeadDim;
  unsigned FirstQuery =
      workgroupX() * QueriesPerWorkgroup + waveId() * QueriesPerWave;
  Queries += HeadStart + Offset(FirstQuery) * HeadDim;
  Outputs += HeadStart + Offset(FirstQuery) * HeadDim;
  Keys += HeadStart;
  Values += HeadStart;

  StagedTile<Half, KeysPerTile, HeadDim, Threads> NextKeys, NextValues;
  NextKeys.load(Keys, HeadDim);
  NextValues.load(Values, HeadDim);

  QueryBlock Blocks[QueryBlocks];
#pragma unroll
  for (unsigned Q = 0; Q < QueryBlocks; ++Q)
#pragma unroll
    for (unsigned Step = 0; Step < DimSteps; ++Step)
      Blocks[Q].Query[Step] = loadOperand(
          Queries + Q * MmaSize * HeadDim + Step * MmaDepth<Half>, HeadDim);

  SharedKeys.store(NextKeys);
  SharedValues.store(NextValues);
  barrier();

  // The hardware exponential is in base 2.
  float Log2Scale = Scale * Log2E;

  // The last tile is peeled off so that the prefetch needs no branch.
  for (unsigned Next = KeysPerTile; Next < SeqLength; Next += KeysPerTile) {
    NextKeys.load(Keys + Offset(Next) * HeadDim, HeadDim);
    NextValues.load(Values + Offset(Next) * HeadDim, HeadDim);
    attendToTile(Blocks, SharedKeys, SharedValues, Log2Scale);

    // Other waves may still be reading the tiles that are replaced here.
    barrier();
    SharedKeys.store(NextKeys);
    SharedValues.store(NextValues);
    barrier();
  }
  attendToTile(Blocks, SharedKeys, SharedValues, Log2Scale);

#pragma unroll
  for (unsigned Q = 0; Q < QueryBlocks; ++Q) {
    float Normalizer = fastReciprocal(columnSum(Blocks[Q].WeightSum));
#pragma unroll
    for (unsigned D = 0; D < DimBlocks; ++D)
      storeTransposed(Outputs + Q * MmaSize * HeadDim + D * MmaSize, HeadDim,
                      Blocks[Q].Output[D] * Normalizer);
  }
}
