# A draft from the signatures. The types and their order are the kernel's own.
# The sizes, grid, block, counts and values are guesses: set them before you run it.
# A pointer to const is taken as an input, and any other as an output.
version: 1
kernel: gemm
sizes:
  - {N: 64, Elements: 4194304}
grid: 1
block: 512
lds: 0
arguments:
  - {name: A, input: f16, count: Elements, fill: [-1, 1]}
  - {name: B, input: f16, count: Elements, fill: [-1, 1]}
  - {name: C, output: f16, count: Elements}
  - {name: N, type: u32, value: N}
  - {name: K, type: u32, value: N}
