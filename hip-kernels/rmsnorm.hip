//===- rmsnorm.hip - Root-mean-square normalisation -------------*- C++ -*-===//
//
/// \file
/// Y = X * Weights / sqrt(mean(X^2) + Epsilon) along each row, in f16 with f32
/// arithmetic. A workgroup keeps its row in registers, and so reads it once.
/// There is no matrix work: this is the kernel that CoExec should leave alone.
///
/// Kernel     rmsNorm(X, Weights, Y, Width, Epsilon)
/// Tensors    f16 X[rows][Width], Weights[Width] and Y[rows][Width], dense and
///            16-byte aligned
/// Scalars    u32 Width, a multiple of 8 up to 8192; f32 Epsilon, positive
/// Grid       (rows) workgroups
/// Block      256 threads
/// Tolerance  1e-6 + 1e-3 |Y|
//
//===----------------------------------------------------------------------===//

#include "coexec_device.h"

using namespace coexec;

namespace {

constexpr unsigned Threads = 256;
constexpr unsigned MaxWidth = 8192;
constexpr unsigned ChunksPerThread = MaxWidth / ChunkLength<Half> / Threads;

using WideChunk = Vector<float, ChunkLength<Half>>;

COEXEC_DEVICE WideChunk widen(Chunk<Half> Narrow) {
  return __builtin_convertvector(Narrow, WideChunk);
}

/// Adjacent threads hold adjacent chunks, so that their accesses coalesce.
COEXEC_DEVICE unsigned firstColumn(unsigned ChunkIndex) {
  return (ChunkIndex * Threads + threadId()) * ChunkLength<Half>;
}

/// Loads this thread's share of \p Row, with zeros beyond its end.
COEXEC_DEVICE void loadRow(Chunk<Half> (&Chunks)[ChunksPerThread],
                           const Half *Row, unsigned Width) {
#pragma unroll
  for (unsigned I = 0; I < ChunksPerThread; ++I) {
    Chunks[I] = 0;
    if (firstColumn(I) < Width)
      Chunks[I] = *reinterpret_cast<const Chunk<Half> *>(Row + firstColumn(I));
  }
}

COEXEC_DEVICE float workgroupSum(float Value) {
  static_assert(Threads == DppLanes * DppLanes, "two rounds must cover them");
  COEXEC_SHARED float GroupSums[DppLanes];

  float GroupSum = dppSum(Value);
  if (threadId() % DppLanes == 0)
    GroupSums[threadId() / DppLanes] = GroupSum;
  barrier();
  return dppSum(GroupSums[threadId() % DppLanes]);
}

} // namespace

COEXEC_KERNEL(Threads, /*WavesPerSimd=*/4)
void rmsNorm(const Half *__restrict X, const Half *__restrict Weights,
             Half *__restrict Y, unsigned Width, float Epsilon) {
  Offset RowStart = Offset(workgroupX()) * Width;

  // The weights are fetched early, to arrive during the reduction.
  Chunk<Half> Inputs[ChunksPerThread], Gains[ChunksPerThread];
  loadRow(Inputs, X + RowStart, Width);
  loadRow(Gains, Weights, Width);

  float Squares = 0;
#pragma unroll
  for (Chunk<Half> Input : Inputs)
#pragma unroll
    for (unsigned I = 0; I < ChunkLength<Half>; ++I)
      Squares += float(Input[I]) * float(Input[I]);
  float Scale = fastInverseSqrt(workgroupSum(Squares) / Width + Epsilon);

#pragma unroll
  for (unsigned I = 0; I < ChunksPerThread; ++I) {
    WideChunk Output = widen(Inputs[I]) * Scale * widen(Gains[I]);
    if (firstColumn(I) < Width)
      *reinterpret_cast<Chunk<Half> *>(Y + RowStart + firstColumn(I)) =
          __builtin_convertvector(Output, Chunk<Half>);
  }
}
