"""Usage: loses_nowhere.py STOCK OURS LDS...

Fails if, with any of those sizes of LDS, our first loop is slower than stock's by more than the model's noise.
"""

import json
import subprocess
import sys


def timed(path, lds):
    (kernel,) = json.loads(subprocess.check_output(["coexec-analyze", "--json", f"--lds={lds}", path]))["kernels"]
    loop = kernel["loops"][0]
    return loop["cycles"] / loop["matrix_cycles"], kernel["minimum_gain"]


stock, ours, *sizes = sys.argv[1:]
for lds in sizes:
    (before, noise), (after, _) = timed(stock, lds), timed(ours, lds)
    if after > before * noise:
        sys.exit(f"with {lds} bytes of LDS, a cycle of matrix work takes {after:.2f}, against {before:.2f}")
