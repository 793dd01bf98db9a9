#include <tiles.cuh>

namespace tiles {

#ifdef LONG_NAMES
template <typename... Parts> struct Policy {};
template <typename Part> using Fourfold = Policy<Part, Part, Part, Part>;
template <int Tiles, typename = Fourfold<Fourfold<Fourfold<Sum>>>>
#else
template <int Tiles>
#endif
KERNEL gemm(Sum *Out, Factor B, unsigned Steps) {
#ifdef __HIP_DEVICE_COMPILE__
  extern __attribute__((shared)) Factor Tile[];
  const unsigned Lane = __builtin_amdgcn_workitem_id_x();
  Sum Sums[Tiles] = {};
  float Total = 0;
#pragma nounroll
  for (unsigned Step = 0; Step < Steps; ++Step) {
#pragma unroll
    for (unsigned I = 0; I < Tiles; ++I) {
      Sums[I] = __builtin_amdgcn_mfma_f32_16x16x16f16(Tile[(Lane ^ Step) + I], B, Sums[I], 0, 0, 0);
      Total += __builtin_amdgcn_exp2f(Sums[(I + Tiles / 2) % Tiles][0]);
    }
  }
#pragma unroll
  for (unsigned I = 0; I < Tiles; ++I)
    Out[Tiles * Lane + I] = Sums[I] * Total;
#endif
}

template __attribute__((global)) void gemm<8>(Sum *, Factor, unsigned);
template __attribute__((global)) void gemm<TILES>(Sum *, Factor, unsigned);

} // namespace tiles

KERNEL clear(Sum *Out) { *Out = Sum{}; }
