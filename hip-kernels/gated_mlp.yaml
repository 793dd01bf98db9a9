version: 1
kernel: gatedMlp
sizes:
  - {M: 4096, N: 14336, K: 4096}
grid: [N / 64, M / 128]
block: 256
arguments:
  - {name: X, input: f16, count: M * K, fill: [-1, 1]}
  - {name: GateWeights, input: f16, count: N * K, fill: [-1, 1]}
  - {name: UpWeights, input: f16, count: N * K, fill: [-1, 1]}
  - {name: H, output: f16, count: M * N}
  - {name: N, type: u32, value: N}
  - {name: K, type: u32, value: K}
tolerance: {absolute: 1e-2, relative: 1e-3}
