version: 1
kernel: rmsNorm
sizes:
  - {Rows: 8192, Width: 8192}
grid: Rows
block: 256
arguments:
  - {name: X, input: f16, count: Rows * Width, fill: [-1, 1]}
  - {name: Weights, input: f16, count: Width, fill: [-1, 1]}
  - {name: Y, output: f16, count: Rows * Width}
  - {name: Width, type: u32, value: Width}
  - {name: Epsilon, type: f32, value: 1e-6}
tolerance: {absolute: 1e-6, relative: 1e-3}
