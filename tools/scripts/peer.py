"""Compares CoExec with upstream's coexec in Triton's wheel, each against its own compiler's default."""

import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from compiling import MAIN_GPUS, Figures, Toolchain, argument_parser
from corpus import Kernel, print_table, unpack_corpus
from triton_wheel import NEWEST, python_with_triton

SELECT = "amdgpu-sched-strategy=coexec"
PEER_SETTINGS = {"Triton's default": [], "upstream": [SELECT]}
BASELINES = {"upstream": "Triton's default", "CoExec": "llc's default"}

Results = dict[str, Figures]


def compile_all(tools: Toolchain, peer: list[str], kernel: Kernel) -> Results:
    """Empty if the peer cannot compile the kernel, or we cannot read its code."""
    llc = [str(tools.llvm / "llc"), "-O3", f"-mcpu={kernel.gpu}", str(kernel.path), "-o", "-"]
    commands = {
        name: [*peer, f"--mcpu={kernel.gpu}", *(f"--attribute={a}" for a in attributes), str(kernel.path)]
        for name, attributes in PEER_SETTINGS.items()
    }
    commands |= {"llc's default": llc, "CoExec": [*llc, f"-load-pass-plugin={tools.plugin}", f"-{SELECT}"]}
    try:
        return {name: tools.measure(command, [f"--lds={kernel.lds}"]) for name, command in commands.items()}
    except subprocess.CalledProcessError:
        return {}


def summary_row(name: str, results: dict[Kernel, Results]) -> list[str]:
    pairs = {kernel: (found[BASELINES[name]], found[name]) for kernel, found in results.items()}
    gains = {kernel: new.efficiency / old.efficiency for kernel, (old, new) in pairs.items()}
    groups = [[gain for kernel, gain in gains.items() if kernel.gpu == gpu] for gpu in MAIN_GPUS]
    return [
        name,
        *(f"{geometric_mean(group):.2f}" if group else "-" for group in (list(gains.values()), *groups)),
        f"{min(gains.values()):.2f}",
        str(sum(new.scratch > old.scratch for old, new in pairs.values())),
        str(sum(new.waves < old.waves for old, new in pairs.values())),
        f"{geometric_mean(new.efficiency for _, new in pairs.values()):.0%}",
    ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--only", metavar="REGEX", default="", help="kernels to compile, such as gfx950/attn")
    arguments = parser.parse_args()
    tools = Toolchain(arguments.llvm, arguments.build)
    peer = [str(python_with_triton(tools.build, NEWEST)), str(Path(__file__).with_name("peer_llc.py"))]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        kernels = [kernel for kernel in unpack_corpus(Path(scratch), arguments.only) if kernel.gpu in MAIN_GPUS]
        # Newer LLVMs renamed the tensor copies' intrinsics, and take the old ones for calls.
        kernels = [kernel for kernel in kernels if "amdgcn.tensor." not in kernel.path.read_text()]
        everything = dict(zip(kernels, pool.map(lambda k: compile_all(tools, peer, k), kernels), strict=True))
    results = {k: found for k, found in everything.items() if found and all(f.cycles for f in found.values())}

    revision = subprocess.check_output([*peer, "--version"], text=True).strip()
    print(f"Triton {NEWEST}, LLVM {revision}; {len(results)} kernels with matrix loops. All figures are modelled.")
    print("Not compiled or read:", ", ".join(k.name for k, found in everything.items() if not found) or "none", "\n")
    if not results:
        return
    header = ["Scheduler", "All", *MAIN_GPUS, "Worst", "More scratch", "Fewer waves", "Matrix unit busy"]
    print_table(header, [summary_row(name, results) for name in BASELINES])
    print("\nWhere the peer is ahead, with either strategy:\n")
    shown = [*PEER_SETTINGS, "llc's default", "CoExec"]
    rows = [
        [kernel.name, *(f"{found[name].efficiency:.1%}" for name in shown)]
        for kernel, found in results.items()
        if any(found[name].efficiency > found["CoExec"].efficiency for name in PEER_SETTINGS)
    ]
    print_table(["Kernel", *shown], rows)


if __name__ == "__main__":
    main()
