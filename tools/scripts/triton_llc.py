"""Compiles LLVM IR with the code generator in Triton's wheel, and prints a code object. peer.py runs this."""

import argparse
import re
import sys
from pathlib import Path

from triton import knobs
from triton.backends.amd.compiler import HIPBackend, HIPOptions, get_amd_codegen_revision


def with_attributes(ir: str, attributes: list[str]) -> str:
    spelt = "".join(' "{}"="{}"'.format(*attribute.split("=", 1)) for attribute in attributes)
    return re.sub(r"^(define amdgpu_kernel .* #\d+)", lambda header: header[0] + spelt, ir, flags=re.M)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="version", version=get_amd_codegen_revision())
    parser.add_argument("--mcpu", required=True)
    parser.add_argument("--attribute", action="append", default=[], metavar="NAME=VALUE", help="for the kernel")
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()

    # As for llc: the IR says where to fuse, and the hardware tracks dependences.
    options = HIPOptions(arch=arguments.mcpu, enable_fp_fusion=False)
    knobs.amd.use_expert_scheduling = False
    assembly = HIPBackend.make_amdgcn(with_attributes(arguments.file.read_text(), arguments.attribute), {}, options)
    sys.stdout.buffer.write(HIPBackend.make_hsaco(assembly, {}, options))


if __name__ == "__main__":
    main()
