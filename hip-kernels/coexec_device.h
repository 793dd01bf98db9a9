//===- coexec_device.h - Device primitives for the HIP kernels --*- C++ -*-===//
//
/// \file
/// Everything that the kernels need to know about each GPU. It uses only Clang
/// builtins, so the kernels compile without ROCm.
//
//===----------------------------------------------------------------------===//

#ifndef COEXEC_HIP_KERNELS_COEXEC_DEVICE_H
#define COEXEC_HIP_KERNELS_COEXEC_DEVICE_H

// Where Clang has found ROCm, the host's launch stubs need its declarations.
#ifdef __CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__
// HIP's headers up to 6.4 need a macro that Clang 22 no longer defines.
#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif
#include <hip/hip_runtime.h>
#endif

// 1100 and 1200 stand for all of RDNA 3 and RDNA 4.
#if defined(__gfx90a__)
#define COEXEC_GFX 910
#elif defined(__gfx942__)
#define COEXEC_GFX 942
#elif defined(__gfx950__)
#define COEXEC_GFX 950
#elif defined(__gfx1250__)
#define COEXEC_GFX 1250
#elif defined(__GFX11__)
#define COEXEC_GFX 1100
#elif defined(__gfx1200__) || defined(__gfx1201__)
#define COEXEC_GFX 1200
#elif defined(__HIP__) && !defined(__HIP_DEVICE_COMPILE__)
// The host pass only parses device code, so any GPU will do.
#define COEXEC_GFX 950
#else
#error "these kernels are for gfx90a, gfx942, gfx950, gfx1250 and RDNA 3 and 4"
#endif

/// The other GPUs lack the primitives for attention and for fp8.
#define COEXEC_RUNS_ALL_KERNELS                                                \
  (COEXEC_GFX == 942 || COEXEC_GFX == 950 || COEXEC_GFX == 1250)

// The tests run the kernels on the host, with their own versions of these.
#ifndef COEXEC_KERNEL
#define COEXEC_DEVICE __attribute__((device, always_inline)) inline
#define COEXEC_SHARED __attribute__((shared))

/// Declares a kernel that is launched with exactly \p Threads threads along X
/// and must leave registers for \p WavesPerSimd waves on each SIMD.
#define COEXEC_KERNEL(Threads, WavesPerSimd)                                   \
  extern "C"                                                                   \
      __attribute__((global, amdgpu_flat_work_group_size(Threads, Threads),    \
                     amdgpu_waves_per_eu(WavesPerSimd)))
#endif

namespace coexec {

using Half = _Float16;

/// The bits of an E4M3 number. gfx942 reads them as FNUZ (bias 8, NaN is 0x80)
/// and later GPUs as OCP (bias 7, NaN is 0x7f or 0xff).
using Fp8 = unsigned char;

/// Counts elements of a tensor, which can outgrow 32 bits.
using Offset = unsigned long long;

template <typename T, unsigned Size>
using Vector = T __attribute__((ext_vector_type(Size)));

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

#if COEXEC_GFX >= 1100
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

constexpr float Log2E = 1.44269504f;

COEXEC_DEVICE float larger(float A, float B) { return __builtin_fmaxf(A, B); }

/// One instruction, at the price of flushing denormal results to zero.
COEXEC_DEVICE float fastExp2(float X) { return __builtin_amdgcn_exp2f(X); }

/// One instruction, accurate to 1 ULP.
COEXEC_DEVICE float fastReciprocal(float X) { return __builtin_amdgcn_rcpf(X); }

/// One instruction, accurate to 1 ULP.
COEXEC_DEVICE float fastInverseSqrt(float X) {
  return __builtin_amdgcn_rsqf(X);
}

/// Lanes that can read each other's registers as part of a vector instruction.
constexpr unsigned DppLanes = 16;

/// Sums \p Value over each group of DppLanes lanes, all of which must be
/// active.
template <unsigned Distance = DppLanes / 2>
COEXEC_DEVICE float dppSum(float Value) {
  constexpr unsigned RotateRight = 0x120;
  int Rotated = __builtin_amdgcn_update_dpp(
      0, __builtin_bit_cast(int, Value), RotateRight + Distance,
      /*RowMask=*/0xf, /*BankMask=*/0xf, /*BoundCtrl=*/true);
  Value += __builtin_bit_cast(float, Rotated);
  if constexpr (Distance > 1)
    return dppSum<Distance / 2>(Value);
  return Value;
}

//===----------------------------------------------------------------------===//
// Matrix multiplication
//
// A wave computes C += A * B^T, where A and B are MmaSize x MmaDepth and C is
// MmaSize x MmaSize. Lane L holds half of row L % MmaSize of A and of B, and
// half of that column of C; lane L ^ MmaSize holds the other halves. A row's
// elements may be dealt to the two lanes in any order that A and B share.
// On RDNA 3, both lanes hold the whole row.
//===----------------------------------------------------------------------===//

constexpr unsigned MmaSize = WaveSize / 2;

template <typename T> constexpr unsigned MmaDepth = 0;
#if COEXEC_GFX == 1250
template <> inline constexpr unsigned MmaDepth<Half> = 32;
template <> inline constexpr unsigned MmaDepth<Fp8> = 128;
#elif COEXEC_GFX == 950
template <> inline constexpr unsigned MmaDepth<Half> = 16;
template <> inline constexpr unsigned MmaDepth<Fp8> = 64;
#elif COEXEC_GFX >= 1100
template <> inline constexpr unsigned MmaDepth<Half> = 16;
#else
// Twice an instruction's depth, so that one 16-byte load feeds a pair of them.
template <> inline constexpr unsigned MmaDepth<Half> = 16;
template <> inline constexpr unsigned MmaDepth<Fp8> = 32;
#endif

/// The two lanes of a column of C take turns holding this many rows.
constexpr unsigned RunLength = WaveSize == 32 ? 8 : 4;

/// The lanes that divide a row of A or B between them.
constexpr unsigned LanesPerRow = COEXEC_GFX == 1100 ? 1 : 2;

template <typename T>
constexpr unsigned OperandLength = MmaDepth<T> / LanesPerRow;
constexpr unsigned AccumulatorLength = MmaSize / 2;

template <typename T> using Operand = Vector<T, OperandLength<T>>;
using Accumulator = Vector<float, AccumulatorLength>;
using Run = Vector<Half, RunLength>;

/// The row of A and B, and the column of C, that this lane holds half of.
COEXEC_DEVICE unsigned laneLine() {
  unsigned Line = laneId() % MmaSize;
  // RDNA 3 deals the rows of C to the two lanes one at a time. Interleaving the
  // rows of A gives each lane a run of them, as on the other GPUs.
  return COEXEC_GFX == 1100 ? Line % 2 * RunLength + Line / 2 : Line;
}

/// Which half it holds: 0 or 1.
COEXEC_DEVICE unsigned laneSide() { return laneId() / MmaSize; }

/// The row of C that this lane holds in \p Element of an accumulator.
COEXEC_DEVICE unsigned accumulatorRow(unsigned Element) {
  return (Element / RunLength * 2 + laneSide()) * RunLength +
         Element % RunLength;
}

/// Returns C + A * B^T.
COEXEC_DEVICE Accumulator mma(Operand<Half> A, Operand<Half> B, Accumulator C) {
#if COEXEC_GFX == 1250
  return __builtin_amdgcn_wmma_f32_16x16x32_f16(false, A, false, B, 0, C, false,
                                                false);
#elif COEXEC_GFX == 1200
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(A, B, C);
#elif COEXEC_GFX == 1100
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(A, B, C);
#elif COEXEC_GFX == 950
  return __builtin_amdgcn_mfma_f32_32x32x16_f16(A, B, C, 0, 0, 0);
#else
  C = __builtin_amdgcn_mfma_f32_32x32x8f16(A.lo, B.lo, C, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_32x32x8f16(A.hi, B.hi, C, 0, 0, 0);
#endif
}

#if COEXEC_RUNS_ALL_KERNELS
COEXEC_DEVICE Accumulator mma(Operand<Fp8> A, Operand<Fp8> B, Accumulator C) {
#if COEXEC_GFX == 942
  using Words = Vector<long, 2>;
#else
  using Words = Vector<int, sizeof(A) / sizeof(int)>;
#endif
  Words X = __builtin_bit_cast(Words, A), Y = __builtin_bit_cast(Words, B);
#if COEXEC_GFX == 1250
  return __builtin_amdgcn_wmma_f32_16x16x128_fp8_fp8(X, Y, 0, C, false, false);
#elif COEXEC_GFX == 950
  // Format 0 is E4M3, and constant scales of 0 select the unscaled instruction.
  return __builtin_amdgcn_mfma_scale_f32_32x32x64_f8f6f4(X, Y, C, 0, 0, 0, 0, 0,
                                                         0);
#else
  C = __builtin_amdgcn_mfma_f32_32x32x16_fp8_fp8(X.x, Y.x, C, 0, 0, 0);
  return __builtin_amdgcn_mfma_f32_32x32x16_fp8_fp8(X.y, Y.y, C, 0, 0, 0);
#endif
}

/// Loads the operand whose first element is at \p Corner of a row-major matrix.
/// \p Corner and the rows must be 16-byte aligned.
COEXEC_DEVICE Operand<Half> loadOperand(const Half *Corner,
                                        unsigned RowStride) {
  using AlignedOperand = Operand<Half> __attribute__((aligned(16)));
  return *reinterpret_cast<const AlignedOperand *>(
      Corner + laneLine() * RowStride + laneSide() * OperandLength<Half>);
}

/// Rounds the MmaDepth rows from \p FirstRow of a vertical stack of results and
/// returns their transpose as an operand. Nothing moves between lanes, so the
/// elements stay in accumulator order: pair it with a ColumnTile operand.
template <unsigned Height>
COEXEC_DEVICE Operand<Half> toOperand(const Accumulator (&Stack)[Height],
                                      unsigned FirstRow) {
  Operand<Half> Result;
#pragma unroll
  for (unsigned I = 0; I < OperandLength<Half>; ++I) {
    unsigned Element = FirstRow / 2 + I;
    Result[I] =
        Half(Stack[Element / AccumulatorLength][Element % AccumulatorLength]);
  }
  return Result;
}
#endif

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

#if COEXEC_RUNS_ALL_KERNELS
/// Returns the \p Value of both lanes that share this lane's column of C, in
/// either order.
COEXEC_DEVICE Vector<float, 2> gatherColumn(float Value) {
  unsigned Bits = __builtin_bit_cast(unsigned, Value);
#if COEXEC_GFX == 1250
  auto Both = __builtin_amdgcn_permlane16_swap(Bits, Bits, false, false);
#elif COEXEC_GFX == 950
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
  return larger(Both.x, Both.y);
}

/// Completes a sum over a column of C from each lane's partial one.
COEXEC_DEVICE float columnSum(float Partial) {
  Vector<float, 2> Both = gatherColumn(Partial);
  return Both.x + Both.y;
}
#endif

//===----------------------------------------------------------------------===//
// Tiles
//===----------------------------------------------------------------------===//

/// The most that a lane can load or store with one instruction.
template <typename T> constexpr unsigned ChunkLength = 16 / sizeof(T);
template <typename T> using Chunk = Vector<T, ChunkLength<T>>;

#if COEXEC_GFX != 950 && COEXEC_GFX != 1250
constexpr unsigned LdsBanks = 32;
/// Copies of each tile that a pipeline keeps: 64 KiB of LDS has room for one.
constexpr unsigned LdsStages = 1;
#else
constexpr unsigned LdsBanks = 64;
constexpr unsigned LdsStages = 2;
#endif

/// One thread's share of a tile on its way from global memory to LDS: the same
/// chunk of several consecutive rows. Adjacent threads cover a row, so that
/// their loads coalesce.
template <typename T, unsigned Rows, unsigned Columns, unsigned Threads>
struct StagedTile {
  static constexpr unsigned ThreadsPerRow = Columns / ChunkLength<T>;
  static constexpr unsigned RowsPerThread = Rows * ThreadsPerRow / Threads;
  static_assert(RowsPerThread * ChunkLength<T> * Threads == Rows * Columns &&
                    Threads % ThreadsPerRow == 0,
                "the threads must share the tile evenly");

  Chunk<T> Chunks[RowsPerThread];

  static COEXEC_DEVICE unsigned firstRow() {
    return threadId() / ThreadsPerRow * RowsPerThread;
  }
  static COEXEC_DEVICE unsigned firstColumn() {
    return threadId() % ThreadsPerRow * ChunkLength<T>;
  }

  COEXEC_DEVICE void load(const T *Corner, unsigned RowStride) {
    const T *First = Corner + (firstRow() * RowStride + firstColumn());
#pragma unroll
    for (unsigned I = 0; I < RowsPerThread; ++I)
      Chunks[I] = *reinterpret_cast<const Chunk<T> *>(First + I * RowStride);
  }
};

/// A tile in LDS whose rows become the rows of operands.
template <typename T, unsigned Rows, unsigned Columns> class RowTile {
  static constexpr unsigned ChunksPerRow = Columns / ChunkLength<T>;
  static_assert((ChunksPerRow & (ChunksPerRow - 1)) == 0,
                "the swizzle needs a power of two");
  /// Short rows lie side by side in the banks, and so cannot conflict.
  static constexpr unsigned RowsAcrossBanks =
      (LdsBanks / 4 + ChunksPerRow - 1) / ChunksPerRow;

  Chunk<T> Chunks[Rows * ChunksPerRow];

  /// Spreads each column over the banks. Padding would too, but on gfx942 it
  /// can cost the LDS that a second workgroup needs.
  static COEXEC_DEVICE unsigned swizzle(unsigned Row, unsigned Column) {
    unsigned Shuffle = Row / RowsAcrossBanks % ChunksPerRow;
    return Row * ChunksPerRow + ((Column / ChunkLength<T>)^Shuffle);
  }

public:
  template <unsigned Threads>
  COEXEC_DEVICE void
  store(const StagedTile<T, Rows, Columns, Threads> &Staged) {
#pragma unroll
    for (unsigned I = 0; I < Staged.RowsPerThread; ++I)
      Chunks[swizzle(Staged.firstRow() + I, Staged.firstColumn())] =
          Staged.Chunks[I];
  }

  /// The MmaSize x MmaDepth block at (\p Row, \p Column).
  COEXEC_DEVICE Operand<T> operand(unsigned Row, unsigned Column) const {
    Row += laneLine();
    Column += laneSide() % LanesPerRow * OperandLength<T>;
    Operand<T> Result;
#pragma unroll
    for (unsigned First = 0; First < OperandLength<T>;
         First += ChunkLength<T>) {
      Chunk<T> Loaded = Chunks[swizzle(Row, Column + First)];
#pragma unroll
      for (unsigned I = 0; I < ChunkLength<T>; ++I)
        Result[First + I] = Loaded[I];
    }
    return Result;
  }
};

#if COEXEC_RUNS_ALL_KERNELS
/// A tile in LDS whose columns become the rows of operands.
template <unsigned Rows, unsigned Columns> class ColumnTile {
#if COEXEC_GFX == 942
  // This GPU has no transposing load, so store() gathers each column's runs.
  static_assert(Columns % 64 == 0, "the swizzle repeats every 64 columns");
  alignas(Chunk<Half>) Run Runs[Rows / RunLength][Columns];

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
  COEXEC_DEVICE void
  store(const StagedTile<Half, Rows, Columns, Threads> &Staged) {
    static_assert(StagedTile<Half, Rows, Columns, Threads>::RowsPerThread %
                          RunLength ==
                      0,
                  "a thread must hold whole runs");
#pragma unroll
    for (unsigned Row = 0; Row < Staged.RowsPerThread; Row += RunLength) {
      const Chunk<Half> *From = &Staged.Chunks[Row];
      Run *To = Runs[(Staged.firstRow() + Row) / RunLength];
#pragma unroll
      for (unsigned I = 0; I < ChunkLength<Half>; I += 2) {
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
  alignas(Chunk<Half>) Half Data[Rows * Stride];

  /// Each lane addresses a piece of a row and receives a piece of a column.
  COEXEC_DEVICE Run loadRun(unsigned Row, unsigned Column) const {
    using SharedRun =
        __attribute__((address_space(3))) Vector<__fp16, RunLength>;
    const Half *Corner =
        &Data[(Row + laneSide() * RunLength) * Stride + Column];
    unsigned Line = laneLine();
#if COEXEC_GFX == 950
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
  COEXEC_DEVICE void
  store(const StagedTile<Half, Rows, Columns, Threads> &Staged) {
    Half *First = &Data[Staged.firstRow() * Stride + Staged.firstColumn()];
#pragma unroll
    for (unsigned I = 0; I < Staged.RowsPerThread; ++I)
      *reinterpret_cast<Chunk<Half> *>(First + I * Stride) = Staged.Chunks[I];
  }
#endif

  /// The transpose of the MmaDepth x MmaSize block at (\p Row, \p Column), in
  /// the element order of toOperand().
  COEXEC_DEVICE Operand<Half> operand(unsigned Row, unsigned Column) const {
    Operand<Half> Result;
    Result.lo = loadRun(Row, Column);
    Result.hi = loadRun(Row + 2 * RunLength, Column);
    return Result;
  }
};
#endif

} // namespace coexec

#endif // COEXEC_HIP_KERNELS_COEXEC_DEVICE_H
