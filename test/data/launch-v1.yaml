version: 1
kernel: everything
flags: [-w]
sizes:
  - {N: 64, Rows: 2}
grid: [ceil(N / wave), Rows]
block: [wave, 1, 1]
lds: 4 * N
arguments:
  - {name: Random, input: fp8, count: N, fill: [-1, 1]}
  - {name: Indices, input: i16, count: N, fill: index}
  - {name: Given, input: u8, count: N, file: given.bin}
  - {name: Out, output: bf16, count: N * Rows, fill: 0.5}
  - {name: Null, input: f32, count: 0}
  - {name: Count, type: u32, value: (N + 2) - 2}
tolerance: {absolute: 1e-3, relative: 1e-2}
