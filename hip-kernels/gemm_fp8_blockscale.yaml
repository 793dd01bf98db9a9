version: 1
kernel: gemmFp8Blockscale
sizes:
  - {M: 4096, N: 4096, K: 7168}
grid: [N / 128, M / 128]
block: 256
arguments:
  - {name: A, input: fp8, count: M * K, fill: [-1, 1]}
  - {name: B, input: fp8, count: N * K, fill: [-1, 1]}
  - {name: ScalesOfA, input: f32, count: M * K / 128, fill: [-1, 1]}
  - {name: ScalesOfB, input: f32, count: N / 128 * K / 128, fill: [-1, 1]}
  - {name: C, output: f16, count: M * N}
  - {name: N, type: u32, value: N}
  - {name: K, type: u32, value: K}
tolerance: {absolute: 1e-2, relative: 1e-3}
