//===- coexec_device.h - Device primitives for the HIP kernels --*- C++ -*-===//
//
/// \file
/// Everything that the kernels need to know about gfx942, gfx950 and gfx1250.
/// It uses only Clang builtins, so the kernels compile without ROCm.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_HIP_KERNELS_COEXEC_DEVICE_H
#define COEXEC_HIP_KERNELS_COEXEC_DEVICE_H

#if !defined(__gfx942__) && !defined(__gfx950__) && !defined(__gfx1250__)
#error "compile with --offload-device-only for gfx942, gfx950 or gfx1250"
#endif

#define COEXEC_DEVICE __attribute__((device, always_inline)) inline
#define COEXEC_SHARED __attribute__((shared))

/// Declares a kernel that is launched with exactly \p Threads threads along X
/// and must leave registers for \p WavesPerSimd waves on each SIMD.
#define COEXEC_KERNEL(Threads, WavesPerSimd)                                   \
  extern "C"                                                                   \
      __attribute__((global, amdgpu_flat_work_group_size(Threads, Threads),    \
                     amdgpu_waves_per_eu(WavesPerSimd)))

namespace coexec {

using Half = _Float16;

template <typename T, unsigned Size>
using Vector = T __attribute__((ext_vector_type(Size)));

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

#ifdef __gfx1250__
constexpr unsigned WaveSize = 32;
#else
constexpr unsigned WaveSize = 64;
#endif

COEXEC_DEVICE unsigned workgroupX() {
  return __builtin_amdgcn_workgroup_id_x();
}
COEXEC_DEVICE unsigned workgroupY() {
  return __builtin_amdgcn_workgroup_id_y();
}
COEXEC_DEVICE unsigned threadId() { return __builtin_amdgcn_workitem_id_x(); }
COEXEC_DEVICE unsigned waveId() { return threadId() / WaveSize; }
COEXEC_DEVICE unsigned laneId() { return threadId() % WaveSize; }

/// Waits for the whole workgroup. Only LDS is fenced, so that prefetches from
/// global memory stay in flight.
COEXEC_DEVICE void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

constexpr float Infinity = __builtin_inff();

COEXEC_DEVICE float max(float A, float B) { return __builtin_fmaxf(A, B); }

/// One instruction, at the price of flushing denormal results to zero.
COEXEC_DEVICE float fastExp2(float X) { return __builtin_amdgcn_exp2f(X); }

/// One instruction, accurate to 1 ULP.
COEXEC_DEVICE float fastReciprocal(float X) { return __builtin_amdgcn_rcpf(X); }

//===----------------------------------------------------------------------===//
// Matrix multiplication
//
// A wave computes C += A * B^T, where A and B are MmaSize x MmaDepth and C is
// MmaSize x MmaSize. Lane L holds half of row L % MmaSize of A and of B, and
// half of that column of C; lane L ^ MmaSize holds the other halves. A row's
// elements may be dealt to the two lanes in any order that A and B share.
//===----------------------------------------------------------------------===//

constexpr unsigned MmaSize = WaveSize / 2;

#ifdef __gfx1250__
constexpr unsigned MmaDepth = 32;
/// The two lanes of a column of C take turns holding this many rows.
constexpr unsigned RunLength = 8;
#else
constexpr unsigned MmaDepth = 16;
constexpr unsigned RunLength = 4;
#endif

constexpr unsigned OperandLength = MmaDepth / 2;
constexpr unsigned AccumulatorLength = MmaSize / 2;

using Operand = Vector<Half, OperandLength>;
using Accumulator = Vector<float, AccumulatorLength>;
using Run = Vector<Half, RunLength>;

/// The row of A and B, and the column of C, that this lane holds half of.
COEXEC_DEVICE unsigned laneLine() { return laneId() % MmaSize; }

/// Which half it holds: 0 or 1.
COEXEC_DEVICE unsigned laneSide() { return laneId() / MmaSize; }

/// The row of C that this lane holds in \p Element of an accumulator.
COEXEC_DEVICE unsigned accumulatorRow(unsigned Element) {
  return (Element / RunLength * 2 + laneSide()) * RunLength +
         Element % RunLength;
}

/// Returns C + A * B^T.
COEXEC_DEVICE Accumulator mma(Operand A, Operand B, Accumulator C) {
#if defined(__gfx1250__)
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(false, A, false, B, 0, C, false,
                                                false);
#elif defined(__gfx950__)
  return __builtin_amdgcn_mfma_f32_32x32x16_f16(A, B, C, 0, 0, 0);
#else
  // Pairing two instructions lets one 16-byte load feed both.
  C = __builtin_amdgcn_mfma_f32_32x32x8f16(A.lo, B.lo, C, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_32x32x8f16(A.hi, B.hi, C, 0, 0, 0);
#endif
}

/// Loads the operand whose first element is at \p Corner of a row-major matrix.
/// \p Corner and the rows must be 16-byte aligned.
COEXEC_DEVICE Operand loadOperand(const Half *Corner, unsigned RowStride) {
  using AlignedOperand = Operand __attribute__((aligned(16)));
  return *reinterpret_cast<const AlignedOperand *>(
      Corner + laneLine() * RowStride + laneSide() * OperandLength);
}

/// Rounds the MmaDepth rows from \p FirstRow of a vertical stack of results and
/// returns their transpose as an operand. Nothing moves between lanes, so the
/// elements stay in accumulator order: pair it with a ColumnTile operand.
template <unsigned Height>
COEXEC_DEVICE Operand toOperand(const Accumulator (&Stack)[Height],
                                unsigned FirstRow) {
  Operand Result;
#pragma unroll
  for (unsigned I = 0; I < OperandLength; ++I) {
    unsigned Element = FirstRow / 2 + I;
    Result[I] =
        Half(Stack[Element / AccumulatorLength][Element % AccumulatorLength]);
  }
  return Result;
}

/// Rounds \p C and stores its transpose at \p Corner of a row-major matrix.
/// \p Corner and the rows must be 16-byte aligned.
COEXEC_DEVICE void storeTransposed(Half *Corner, unsigned RowStride,
                                   Accumulator C) {
  Half *Row = Corner + laneLine() * RowStride;
#pragma unroll
  for (unsigned First = 0; First < AccumulatorLength; First += RunLength) {
    Run Rounded;
#pragma unroll
    for (unsigned I = 0; I < RunLength; ++I)
      Rounded[I] = Half(C[First + I]);
    *reinterpret_cast<Run *>(Row + accumulatorRow(First)) = Rounded;
  }
}

/// Returns the \p Value of both lanes that share this lane's column of C, in
/// either order.
COEXEC_DEVICE Vector<float, 2> gatherColumn(float Value) {
  unsigned Bits = __builtin_bit_cast(unsigned, Value);
#if defined(__gfx1250__)
  auto Both = __builtin_amdgcn_permlane16_swap(Bits, Bits, false, false);
#elif defined(__gfx950__)
  auto Both = __builtin_amdgcn_permlane32_swap(Bits, Bits, false, false);
#else
  unsigned PartnerAddress = (laneId() ^ MmaSize) * sizeof(Bits);
  Vector<unsigned, 2> Both = {
      Bits, unsigned(__builtin_amdgcn_ds_bpermute(PartnerAddress, Bits))};
#endif
  return __builtin_bit_cast(Vector<float, 2>, Both);
}

/// Completes a maximum over a column of C from each lane's partial one.
COEXEC_DEVICE float columnMax(float Partial) {
  Vector<float, 2> Both = gatherColumn(Partial);
  return max(Both.x, Both.y);
}

/// Completes a sum over a column of C from each lane's partial one.
COEXEC_DEVICE float columnSum(float Partial) {
  Vector<float, 2> Both = gatherColumn(Partial);
  return Both.x + Both.y;
}

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// The most that a lane can load or store with one instruction.
constexpr unsigned ChunkLength = 8;
using Chunk = Vector<Half, ChunkLength>;

/// One thread's share of a tile on its way from global memory to LDS: the same
/// chunk of several consecutive rows. Adjacent threads cover a row, so that
/// their loads coalesce.
template <unsigned Rows, unsigned Columns, unsigned Threads> struct StagedTile {
  static constexpr unsigned ThreadsPerRow = Columns / ChunkLength;
  static constexpr unsigned RowsPerThread = Rows * ThreadsPerRow / Threads;
  static_assert(RowsPerThread * ChunkLength * Threads == Rows * Columns &&
                    Threads % ThreadsPerRow == 0,
                "the threads must share the tile evenly");

  Chunk Chunks[RowsPerThread];

  static COEXEC_DEVICE unsigned firstRow() {
    return threadId() / ThreadsPerRow * RowsPerThread;
  }
  static COEXEC_DEVICE unsigned firstColumn() {
    return threadId() % ThreadsPerRow * ChunkLength;
  }

  COEXEC_DEVICE void load(const Half *Corner, unsigned RowStride) {
    const Half *First = Corner + (firstRow() * RowStride + firstColumn());
#pragma unroll
    for (unsigned I = 0; I < RowsPerThread; ++I)
      Chunks[I] = *reinterpret_cast<const Chunk *>(First + I * RowStride);
  }
};

/// A tile in LDS whose rows become the rows of operands.
template <unsigned Rows, unsigned Columns> class RowTile {
  static constexpr unsigned ChunksPerRow = Columns / ChunkLength;
  static_assert((ChunksPerRow & (ChunksPerRow - 1)) == 0,
                "the swizzle needs a power of two");
  Chunk Chunks[Rows * ChunksPerRow];

  /// Spreads each column over the banks. Padding would too, but on gfx942 it
  /// can cost the LDS that a second workgroup needs.
  static COEXEC_DEVICE unsigned swizzle(unsigned Row, unsigned Column) {
    return Row * ChunksPerRow + ((Column / ChunkLength) ^ (Row % ChunksPerRow));
  }

public:
  template <unsigned Threads>
  COEXEC_DEVICE void store(const StagedTile<Rows, Columns, Threads> &Staged) {
#pragma unroll
    for (unsigned I = 0; I < Staged.RowsPerThread; ++I)
      Chunks[swizzle(Staged.firstRow() + I, Staged.firstColumn())] =
          Staged.Chunks[I];
  }

  /// The MmaSize x MmaDepth block at (\p Row, \p Column).
  COEXEC_DEVICE Operand operand(unsigned Row, unsigned Column) const {
    Row += laneLine();
    Column += laneSide() * OperandLength;
    Operand Result;
#pragma unroll
    for (unsigned First = 0; First < OperandLength; First += ChunkLength) {
      Chunk Loaded = Chunks[swizzle(Row, Column + First)];
#pragma unroll
      for (unsigned I = 0; I < ChunkLength; ++I)
        Result[First + I] = Loaded[I];
    }
    return Result;
  }
};

/// A tile in LDS whose columns become the rows of operands.
template <unsigned Rows, unsigned Columns> class ColumnTile {
#ifdef __gfx942__
  // This GPU has no transposing load, so store() gathers each column's runs.
  static_assert(Columns % 64 == 0, "the swizzle repeats every 64 columns");
  alignas(Chunk) Run Runs[Rows / RunLength][Columns];

  /// Sixteen runs span the banks. Moving pairs of runs within them lets
  /// adjacent threads store 16 bytes each without a conflict.
  static COEXEC_DEVICE unsigned swizzle(unsigned Column) {
    return Column ^ (Column / 16 % 4 * 2);
  }

  COEXEC_DEVICE Run loadRun(unsigned Row, unsigned Column) const {
    return Runs[Row / RunLength + laneSide()][swizzle(Column + laneLine())];
  }

public:
  template <unsigned Threads>
  COEXEC_DEVICE void store(const StagedTile<Rows, Columns, Threads> &Staged) {
    static_assert(
        StagedTile<Rows, Columns, Threads>::RowsPerThread % RunLength == 0,
        "a thread must hold whole runs");
#pragma unroll
    for (unsigned Row = 0; Row < Staged.RowsPerThread; Row += RunLength) {
      const Chunk *From = &Staged.Chunks[Row];
      Run *To = Runs[(Staged.firstRow() + Row) / RunLength];
#pragma unroll
      for (unsigned I = 0; I < ChunkLength; I += 2) {
        Run *Pair = &To[swizzle(Staged.firstColumn() + I)];
#pragma unroll
        for (unsigned J = I; J < I + 2; ++J)
          Pair[J - I] = Run{From[0][J], From[1][J], From[2][J], From[3][J]};
      }
    }
  }
#else
  // The padding puts the rows of one transposing load in different banks.
  static constexpr unsigned Stride = Columns + MmaSize;
  alignas(Chunk) Half Data[Rows * Stride];

  /// Each lane addresses a piece of a row and receives a piece of a column.
  COEXEC_DEVICE Run loadRun(unsigned Row, unsigned Column) const {
    using SharedRun =
        __attribute__((address_space(3))) Vector<__fp16, RunLength>;
    const Half *Corner =
        &Data[(Row + laneSide() * RunLength) * Stride + Column];
    unsigned Line = laneLine();
#ifdef __gfx950__
    // Sixteen lanes transpose 4 rows of 16 columns.
    const Half *Piece =
        Corner + Line % 16 / 4 * Stride + Line / 16 * 16 + Line % 4 * 4;
    auto Loaded = __builtin_amdgcn_ds_read_tr16_b64_v4f16((SharedRun *)Piece);
#else
    // Eight lanes transpose 8 rows of 8 columns.
    const Half *Piece = Corner + Line % 8 * Stride + Line / 8 * 8;
    auto Loaded = __builtin_amdgcn_ds_load_tr16_b128_v8f16((SharedRun *)Piece);
#endif
    return __builtin_bit_cast(Run, Loaded);
  }

public:
  template <unsigned Threads>
  COEXEC_DEVICE void store(const StagedTile<Rows, Columns, Threads> &Staged) {
    Half *First = &Data[Staged.firstRow() * Stride + Staged.firstColumn()];
#pragma unroll
    for (unsigned I = 0; I < Staged.RowsPerThread; ++I)
      *reinterpret_cast<Chunk *>(First + I * Stride) = Staged.Chunks[I];
  }
#endif

  /// The transpose of the MmaDepth x MmaSize block at (\p Row, \p Column), in
  /// the element order of toOperand().
  COEXEC_DEVICE Operand operand(unsigned Row, unsigned Column) const {
    Operand Result;
    Result.lo = loadRun(Row, Column);
    Result.hi = loadRun(Row + 2 * RunLength, Column);
    return Result;
  }
};

} // namespace coexec

#endif // COEXEC_HIP_KERNELS_COEXEC_DEVICE_H
