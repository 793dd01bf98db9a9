"""Compiles LLVM IR with AMD's code generator in tokenspeed-triton, and prints a code object. peer.py runs this."""

import argparse
import re
import sys
from pathlib import Path

from tokenspeed_triton import knobs
from tokenspeed_triton.backends.amd.compiler import HIPBackend, HIPOptions, get_amd_codegen_revision

STRATEGY = ' "amdgpu-sched-strategy"="coexec"'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="version", version=get_amd_codegen_revision())
    parser.add_argument("--mcpu", required=True)
    parser.add_argument("--coexec", action="store_true", help="AMD's strategy of that name, and not the default")
    parser.add_argument("--as-triton", action="store_true", help="fuse, and use expert mode, as Triton does")
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()

    # As for llc, the IR says where to fuse, and the hardware tracks dependences.
    options = HIPOptions(arch=arguments.mcpu, enable_fp_fusion=arguments.as_triton)
    if not arguments.as_triton:
        knobs.amd.use_expert_scheduling = False
    ir = arguments.file.read_text().replace(STRATEGY, "")
    # Its LLVM wants each domain of alias scopes to say whether its scopes are disjoint.
    for domain in set(re.findall(r'^!\d+ = !\{!"[^"]*", (!\d+)[,}]', ir, flags=re.M)):
        ir = re.sub(rf'^({domain} = !\{{!"[^"]*"), (!"[^"]*"\}})$', r"\1, i1 false, \2", ir, flags=re.M)
    if arguments.coexec:
        ir = re.sub(r"^define amdgpu_kernel .* #\d+", lambda header: header[0] + STRATEGY, ir, flags=re.M)
    sys.stdout.buffer.write(HIPBackend.make_hsaco(HIPBackend.make_amdgcn(ir, {}, options), {}, options))


if __name__ == "__main__":
    main()
