version: 1
kernel: attentionForward
sizes:
  - {Heads: 32, Length: 4096}
  - {Heads: 128, Length: 1024}
grid: [Length / 128, Heads]
block: 4 * wave
arguments:
  - {name: Queries, input: f16, count: Heads * Length * 128, fill: [-1, 1]}
  - {name: Keys, input: f16, count: Heads * Length * 128, fill: [-1, 1]}
  - {name: Values, input: f16, count: Heads * Length * 128, fill: [-1, 1]}
  - {name: Outputs, output: f16, count: Heads * Length * 128}
  - {name: SeqLength, type: u32, value: Length}
  - {name: Scale, type: f32, value: 0.08838835} # 1 / sqrt(128)
tolerance: {absolute: 1e-3, relative: 1e-3}
