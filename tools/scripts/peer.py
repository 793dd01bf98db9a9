"""Compares CoExec with ROCm's own back ends, and with AMD's newest coexec on PyPI. It installs each."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from auditing.cache import digest
from benchmarks.capture import Captured
from benchmarks.code_objects import Analyser, Code
from benchmarks.environment import CACHE, once
from benchmarks.outcomes import outcome_of, whole_gain
from benchmarks.product import Compiler, find_wheel, install
from benchmarks.production import select
from benchmarks.projects import HALVES
from compiling import MAIN_GPUS, Toolchain, argument_parser
from corpus import Kernel, print_table, unpack_corpus
from rocm_wheel import RELEASES, rocm_library
from triton_wheel import NEWEST, VENDOR, VENDORS_NEWEST, python_with_triton

SCRIPTS = Path(__file__).parent
SELECT = "amdgpu-sched-strategy=coexec"
ROCM_PEERS = {f"rocm-{version}": version for version in RELEASES}
PEERS = [*ROCM_PEERS, "amd-coexec"]
AMD_GPUS = ("gfx950", "gfx1250")  # Those that AMD's coexec supports.
AMDS_MOST_WARPS = 4  # Triton asks for it only up to that.
ELF_FLAGS = slice(48, 52)
# As Clang calls its back end for HIP.
GENERATOR_FLAGS = ["-O3", "-relocation-model=pic", "-filetype=obj", "-o", "-"]
SUMMARY = ["Worst", "More scratch", "Fewer waves"]

Build = dict[Kernel, Code]
Pairs = dict[Kernel, tuple[Code, Code]]  # The baseline comes first.


@dataclass(frozen=True)
class Workshop:
    generator: Path
    analyser: Analyser
    folder: Path
    jobs: int

    def compile(self, name: str, command: list[str], kernels: list[Kernel]) -> Build:
        """The command prints a code object. The result has the kernels with matrix loops."""

        def compile_one(kernel: Kernel) -> Code | None:
            path = self.folder / name / f"{kernel.name}.o"
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                path.write_bytes(subprocess.check_output([*command, f"--mcpu={kernel.gpu}", kernel.path]))
                return self.analyser.read(path, kernel.lds)
            except subprocess.CalledProcessError:
                return None

        with ThreadPoolExecutor(self.jobs) as pool:
            found = dict(zip(kernels, pool.map(compile_one, kernels), strict=True))
        if failed := [kernel.name for kernel, code in found.items() if not code]:
            print(f"Not compiled by {name}, or not read: {', '.join(failed)}")
        return {kernel: code for kernel, code in found.items() if code and code.efficiency}


def pair(old: Build, new: Build) -> Pairs:
    return {kernel: (code, new[kernel]) for kernel, code in old.items() if kernel in new}


def summary(pairs: Pairs, gpus: list[str]) -> list[str]:
    gains = {kernel: new.efficiency / old.efficiency for kernel, (old, new) in pairs.items()}
    groups = [[gain for kernel, gain in gains.items() if kernel.gpu == gpu] for gpu in gpus]
    return [
        *(f"{geometric_mean(group):.2f}" if group else "-" for group in (list(gains.values()), *groups)),
        f"{min(gains.values()):.2f}",
        str(sum(new.scratch > old.scratch for old, new in pairs.values())),
        str(sum(new.waves < old.waves for old, new in pairs.values())),
    ]


def compare_with_rocm(shop: Workshop, tools: Toolchain, version: str, ours: Build) -> None:
    command = [sys.executable, str(SCRIPTS / "rocm_llc.py"), f"--library={rocm_library(tools, version)}"]
    pairs = pair(shop.compile(f"rocm-{version}", command, list(ours)), ours)
    print(f"\nOver ROCm {version} ({RELEASES[version].requirement}), on {len(pairs)} kernels:\n")
    if not pairs:
        return
    objections = {kernel: shop.analyser.objection(old, new) for kernel, (old, new) in pairs.items()}
    shipped = {kernel: (old, old if objections[kernel] else new) for kernel, (old, new) in pairs.items()}
    gpus = list(dict.fromkeys([*MAIN_GPUS, *(kernel.gpu for kernel in pairs)]))
    rows = [["Always ours", *summary(pairs, gpus)], ["As shipped", *summary(shipped, gpus)]]
    print_table(["Code", "All", *gpus, *SUMMARY], rows)
    print(f"\nROCm's code is kept for {sum(map(bool, objections.values()))}:\n")
    rows = [
        [kernel.name, *(f"{code.efficiency:.1%}" for code in pairs[kernel]), reason]
        for kernel, reason in objections.items()
        if reason
    ]
    print_table(["Kernel", "ROCm", "CoExec", "Why"], rows)
    rejected = [kernel.name for kernel, (old, _) in pairs.items() if not shop.analyser.verifies(old)]
    print("\nThe verifier rejects ROCm's code for:", ", ".join(rejected) or "none")


def amds_compiler() -> list[str]:
    return [str(python_with_triton(CACHE, VENDORS_NEWEST, VENDOR)), str(SCRIPTS / "vendor_llc.py")]


def compare_with_amd(shop: Workshop, ours: Build) -> None:
    """Each scheduler is held against its own compiler's default, since the two LLVMs differ in much else."""
    amd = amds_compiler()
    # Its LLVM renamed the tensor copies' intrinsics, and takes the old ones for calls.
    kernels = [k for k in ours if k.gpu in MAIN_GPUS and "amdgcn.tensor." not in k.path.read_text()]
    builds = {
        "AMD's default": shop.compile("amd", amd, kernels),
        "AMD's coexec": shop.compile("amd-coexec", [*amd, "--coexec"], kernels),
        "llc's default": shop.compile("stock", [str(shop.generator), *GENERATOR_FLAGS], kernels),
        "CoExec": ours,
    }
    kernels = [kernel for kernel in kernels if all(kernel in build for build in builds.values())]
    revision = subprocess.check_output([*amd, "--version"], text=True).strip()
    print(f"\nBeside AMD's coexec ({VENDOR} {VENDORS_NEWEST}, LLVM {revision}), on {len(kernels)} kernels:\n")
    if not kernels:
        return
    rows = []
    for name, baseline in (("AMD's coexec", "AMD's default"), ("CoExec", "llc's default")):
        pairs = {kernel: (builds[baseline][kernel], builds[name][kernel]) for kernel in kernels}
        busy = geometric_mean(new.efficiency for _, new in pairs.values())
        rows.append([name, *summary(pairs, list(MAIN_GPUS)), f"{busy:.0%}"])
    print_table(["Scheduler", "All", *MAIN_GPUS, *SUMMARY, "Matrix unit busy"], rows)
    print("\nWhere the peer is ahead, with either strategy:\n")
    rows = [
        [kernel.name, *(f"{build[kernel].efficiency:.1%}" for build in builds.values())]
        for kernel in kernels
        if any(builds[name][kernel].efficiency > ours[kernel].efficiency for name in ("AMD's default", "AMD's coexec"))
    ]
    print_table(["Kernel", *builds], rows)


def compare_in_production(tools: Toolchain, arguments: argparse.Namespace) -> None:
    """All compile Triton's IR, and are held against Triton's code. Only CoExec may keep that."""
    python, amd = python_with_triton(CACHE, NEWEST), amds_compiler()
    product = install(arguments.wheel or find_wheel(tools.build), python)
    kernels = select(python, tools.llvm, None, [], arguments.only)
    kernels = [kernel for kernel in kernels if kernel.gpu in AMD_GPUS and not kernel.is_hip]

    def amds_gain(kernel: Captured, *flags: str) -> float | None:
        def build(folder: Path) -> None:
            command = [*amd, "--as-triton", *flags, f"--mcpu={kernel.gpu}", str(kernel.file(".ll"))]
            code = bytearray(subprocess.check_output(command))
            # The two LLVMs flag gfx1250's XNACK differently, and the judge would time no code with another target.
            code[ELF_FLAGS] = kernel.file(".hsaco").read_bytes()[ELF_FLAGS]
            (folder / "code.hsaco").write_bytes(code)

        key = digest(*amd, *flags, kernel.file(".ll").read_bytes())[:16]
        try:
            return whole_gain(kernel, once(CACHE / "peer" / key, build) / "code.hsaco", product)
        except (subprocess.CalledProcessError, KeyError):
            print(f"{kernel.name} is left out: AMD's code for it was not made, or not read.")
            return None

    def gains_of(kernel: Captured) -> list[float | None]:
        default = amds_gain(kernel)
        theirs = amds_gain(kernel, "--coexec") if kernel.launch["num_warps"] <= AMDS_MOST_WARPS else default
        return [default, theirs, outcome_of(kernel, compiler, product).gain]

    with Compiler(product, {}, python) as compiler, ThreadPoolExecutor(arguments.jobs) as pool:
        found = dict(zip(kernels, pool.map(gains_of, kernels), strict=True))
    rows = []
    for half, gpu in ((half, gpu) for half in HALVES for gpu in AMD_GPUS):
        gains = [each for k, each in found.items() if (k.project.half, k.gpu) == (half, gpu) and all(each)]
        if gains:
            means = (f"{geometric_mean(column):.2f} ({min(column):.2f})" for column in zip(*gains, strict=True))
            rows.append([half, gpu, str(len(gains)), *means])
    print(
        f"Modelled gains of the whole kernel over Triton {NEWEST}, and the worst. AMD's is {VENDOR} {VENDORS_NEWEST}.\n"
    )
    print_table(["Half", "GPU", "Kernels", "AMD's default", "AMD's coexec", "CoExec"], rows)


def parse_arguments() -> argparse.Namespace:
    parser = argument_parser(__doc__)
    parser.add_argument("--peer", choices=PEERS, action="append", help="may be repeated; the default is all")
    parser.add_argument("--only", metavar="REGEX", default="", help="kernels to compile, such as gfx950/attn")
    parser.add_argument(
        "--generator", type=Path, metavar="FILE", help="our coexec-llc; the default is the portable one, if it is built"
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave every code object there")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="compiles to run at once")
    parser.add_argument("--production", action="store_true", help="instead, AMD's coexec on the production kernels")
    parser.add_argument("--wheel", type=Path, help="for --production; default: the newest built")
    arguments = parser.parse_args()
    if arguments.production and (arguments.peer or arguments.generator or arguments.keep):
        parser.error("--production takes only --only, --wheel and --jobs")
    if arguments.wheel and not arguments.production:
        parser.error("--wheel needs --production")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    if arguments.generator and not (arguments.generator.is_file() and os.access(arguments.generator, os.X_OK)):
        parser.error(f"{arguments.generator} is not a program")
    return arguments


def first_existing(*paths: Path) -> Path:
    return next((path.absolute() for path in paths if path.exists()), None) or sys.exit(f"{paths[-1]} is not built")


def main() -> None:
    arguments = parse_arguments()
    tools = Toolchain(arguments.llvm, arguments.build)
    if arguments.production:
        compare_in_production(tools, arguments)
        return
    own = tools.build / "bin"
    generator = first_existing(arguments.generator or tools.build / "portable/bin/coexec-llc", own / "coexec-llc")
    # An older LLVM cannot disassemble all of a newer one's code.
    analyser = Analyser(first_existing(generator.with_name("coexec-analyze"), own / "coexec-analyze"))
    print(subprocess.check_output([generator, "--version"], text=True).strip() + ". All figures are modelled.")
    with tempfile.TemporaryDirectory() as scratch:
        shop = Workshop(generator, analyser, arguments.keep or Path(scratch) / "code", arguments.jobs)
        kernels = unpack_corpus(Path(scratch), arguments.only)
        ours = shop.compile("coexec", [str(generator), *GENERATOR_FLAGS, f"-{SELECT}"], kernels)
        for peer in dict.fromkeys(arguments.peer or PEERS):
            if peer in ROCM_PEERS:
                compare_with_rocm(shop, tools, ROCM_PEERS[peer], ours)
            else:
                compare_with_amd(shop, ours)


if __name__ == "__main__":
    main()
