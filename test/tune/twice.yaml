version: 1
kernel: twice
sizes:
  - {N: 100}
grid: [ceil(N / wave)]
block: wave
arguments:
  - {name: In, input: f32, count: N, fill: [1, 2]}
  - name: Out
    output: f32
    count: N
  - {name: Count, type: u32, value: N} # A comment.
tolerance: {absolute: 0, relative: 1e-3}
