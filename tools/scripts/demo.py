"""Compiles a HIP attention kernel with and without the strategy, and then tunes all the kernels."""

import subprocess
import sys

from compiling import MAIN_GPUS, ROOT, Toolchain, argument_parser

KERNEL = "hip-kernels/attention.hip"


def main() -> None:
    arguments = argument_parser(__doc__).parse_args()
    tools = Toolchain(arguments.llvm, arguments.build)
    clang = [str(tools.llvm / "clang"), "-x", "hip", "-O3", "-nogpuinc", "-nogpulib", "--offload-device-only"]
    strategy = [f"-fpass-plugin={tools.plugin}", "-mllvm", "-amdgpu-sched-strategy=coexec"]
    print(f"\n{KERNEL}, main loop: stock LLVM -> coexec. Modelled, not measured on a GPU.\n")
    print(f"{'GPU':8}{'cycles':>16}{'matrix unit busy':>20}{'registers':>14}{'scratch':>10}{'waves':>9}")
    for gpu in MAIN_GPUS:
        command = [*clang, f"--offload-arch={gpu}", "-S", "-o", "-", str(ROOT / KERNEL)]
        old, new = tools.measure(command, []), tools.measure(command + strategy, [])
        print(
            f"{gpu:8}{f'{old.cycles:.0f} -> {old.matrix_cycles / new.efficiency:.0f}':>16}"
            f"{f'{old.efficiency:.0%} -> {new.efficiency:.0%}':>20}{f'{old.registers} -> {new.registers}':>14}"
            f"{f'{old.scratch} -> {new.scratch}':>10}{f'{old.waves} -> {new.waves}':>9}"
        )
    tune = [str(tools.build / "bin/coexec-tune"), "run", "hip-kernels", "--arch", "gfx950", "--backend", "model"]
    print(f"\n$ {' '.join(tune)}", flush=True)
    quiet = [] if sys.stderr.isatty() else ["--quiet"]
    sys.exit(subprocess.call([*tune, *quiet, f"--store={tools.build / 'demo.db'}"], cwd=ROOT))


if __name__ == "__main__":
    main()
