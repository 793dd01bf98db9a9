version: 1
kernel: gemm
sizes:
  - {M: 4096, N: 4096, K: 4096}
  - {M: 8192, N: 8192, K: 1024}
grid: [N / 256, M / 256]
block: 512
arguments:
  - {name: A, input: f16, count: M * K, fill: [-1, 1]}
  - {name: B, input: f16, count: N * K, fill: [-1, 1]}
  - {name: C, output: f16, count: M * N}
  - {name: N, type: u32, value: N}
  - {name: K, type: u32, value: K}
tolerance: {absolute: 1e-3, relative: 1e-3}
